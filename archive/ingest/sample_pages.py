"""Rendering of synthetic page images. They name no real person or location."""

from collections.abc import Callable, Iterator
from random import Random
from typing import Literal

lazy from PIL import Image, ImageDraw, ImageFont

PAGES_PER_TYPE = 6
PAGE_WIDTH = 850
PAGE_HEIGHT = 1100
INK_GRAY_LEVEL = 30
BODY_FONT_SIZE = 21
MONTHS = ("January", "March", "April", "June", "September", "October", "November")
TOPICS = ("the footbridge", "the market hall", "the school roof", "the water pump", "street lamps")
GOODS = ("Oak planks", "Roof slates", "Lamp oil", "Iron nails", "White paint", "Rope", "Sand")
SENTENCE_TEMPLATES = (
    "Thank you for your letter concerning {}.",
    "I am sorry to say that work on {} has been delayed.",
    "We would be grateful for your opinion of {}.",
    "Several residents have written to us about {}.",
    "Please let me know when you can inspect {}.",
    "I enclose an estimate for repairs to {}.",
)


class PageCanvas:
    """A grayscale page with a vertical cursor `y`. All lengths are in pixels."""

    def __init__(self, rng: Random) -> None:
        self.background = rng.randint(232, 250)
        self.image = Image.new("L", (PAGE_WIDTH, PAGE_HEIGHT), self.background)
        self.draw = ImageDraw.Draw(self.image)
        self.margin = rng.randint(80, 110)
        self.y = 90

    def draw_text(
        self,
        text: str,
        font_size: int = BODY_FONT_SIZE,
        *,
        align: Literal["left", "center", "right"] = "left",
        gap: int = 12,
    ) -> None:
        """Draw one line at the cursor, and advance the cursor by `font_size + gap`."""
        x, anchor = {
            "left": (self.margin, "la"),
            "center": (PAGE_WIDTH // 2, "ma"),
            "right": (PAGE_WIDTH - self.margin, "ra"),
        }[align]
        font = ImageFont.load_default(font_size)
        self.draw.text((x, self.y), text, INK_GRAY_LEVEL, font, anchor)
        self.y += font_size + gap

    def draw_rule(self) -> None:
        """Draw a horizontal line between the margins, and advance the cursor."""
        self.draw.line((self.margin, self.y, PAGE_WIDTH - self.margin, self.y), INK_GRAY_LEVEL, 2)
        self.y += 14


def generate_pages() -> Iterator[Image.Image]:
    """Yield `PAGES_PER_TYPE` slightly skewed pages of each type, shuffled with a fixed seed."""
    rng = Random(0)  # noqa: S311
    for _ in range(PAGES_PER_TYPE):
        for type_name in rng.sample(list(DRAW_FUNCTIONS), len(DRAW_FUNCTIONS)):
            canvas = PageCanvas(rng)
            DRAW_FUNCTIONS[type_name](canvas, rng)
            canvas.y = PAGE_HEIGHT - 60
            canvas.draw_text("Made-up sample page", 14, align="center")
            skew_degrees = rng.uniform(-1, 1)
            yield canvas.image.rotate(
                skew_degrees, Image.Resampling.BILINEAR, fillcolor=canvas.background
            )


def _generate_date(rng: Random) -> str:
    return f"{rng.randint(1, 28)} {rng.choice(MONTHS)} {rng.randint(1921, 1938)}"


def _draw_letter(canvas: PageCanvas, rng: Random) -> None:
    canvas.draw_text("Office of the Town Clerk", align="right")
    canvas.draw_text(_generate_date(rng), align="right", gap=70)
    canvas.draw_text("Dear Sir or Madam,", gap=30)
    for template in rng.sample(SENTENCE_TEMPLATES, rng.randint(4, 6)):
        canvas.draw_text(template.format(rng.choice(TOPICS)))
    canvas.y += 40
    canvas.draw_text("Yours faithfully,", gap=50)
    canvas.draw_text("Town Clerk")


def _draw_invoice(canvas: PageCanvas, rng: Random) -> None:
    canvas.draw_text("INVOICE", 44)
    canvas.draw_text(f"No. {rng.randint(100, 999)}, {_generate_date(rng)}", gap=60)
    prices = {name: rng.randint(2, 90) for name in rng.sample(GOODS, 5)}
    for name, price in [*prices.items(), ("Total due", sum(prices.values()))]:
        canvas.draw_rule()
        # The negative gap keeps the price on the same line.
        canvas.draw_text(name, gap=-BODY_FONT_SIZE)
        canvas.draw_text(f"{price}.00", align="right", gap=20)
    canvas.draw_rule()
    canvas.draw_text("Payment within thirty days.", 17)


def _draw_minutes(canvas: PageCanvas, rng: Random) -> None:
    canvas.draw_text("Minutes of the Works Committee", 30, align="center")
    canvas.draw_text(f"Meeting held on {_generate_date(rng)}", align="center", gap=50)
    canvas.draw_text("Present: the Chair, the Clerk and five members.", gap=36)
    for number, topic in enumerate(rng.sample(TOPICS, 4), 1):
        canvas.draw_text(f"{number}. The committee considered {topic}.")
        canvas.draw_text(f"     Resolved, by {rng.randint(4, 6)} votes. Motion carried.", gap=36)


def _draw_poster(canvas: PageCanvas, rng: Random) -> None:
    border = (45, 45, PAGE_WIDTH - 45, PAGE_HEIGHT - 80)
    canvas.draw.rectangle(border, outline=INK_GRAY_LEVEL, width=10)
    canvas.y = 170
    for word in rng.choice(("GRAND FAIR", "FLOWER SHOW", "BRASS BAND")).split():
        canvas.draw_text(word, 140, align="center", gap=30)
    canvas.y += 70
    for line in (_generate_date(rng), "On the green", "Admission free!"):
        canvas.draw_text(line, 50, align="center", gap=40)


DRAW_FUNCTIONS: dict[str, Callable[[PageCanvas, Random], None]] = {
    "Letter": _draw_letter,
    "Invoice": _draw_invoice,
    "Minutes": _draw_minutes,
    "Poster": _draw_poster,
}
