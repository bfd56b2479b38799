"""Made-up scans of three types, and documents that skip the slow reading."""

import io
import random
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import numpy as np
import pytest
from pikepdf import Dictionary, Name, Pdf
from PIL import Image, ImageDraw, ImageFont

from classifier.documents import Document, Page

SHARED = Path(__file__).parents[3] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.exists(), reason="the real scans are absent")

VOCABULARIES = {
    "letter": "dear thank kindly visit family journey regards sincerely hope weather",
    "invoice": "amount total payment goods quantity price account balance order freight",
    "minutes": "meeting motion chair carried committee present agenda vote resolved member",
}
WORDS = {kind: words.split() for kind, words in VOCABULARIES.items()}


def draw_page(kind, seed=0):
    rng = random.Random(f"{kind}{seed}")
    image = Image.new("L", (620, 860), 255)
    draw = ImageDraw.Draw(image)
    font = ImageFont.load_default(20)
    left = rng.randint(40, 70)
    draw.text((left, rng.randint(30, 50)), kind.title(), 0, ImageFont.load_default(36))
    for line in range(5):
        words = rng.sample(WORDS[kind], 4)
        if kind == "invoice":
            top = 300 + line * 60
            draw.rectangle((left, top, 570, top + 60), outline=0, width=2)
            draw.text((left + 20, top + 18), f"{words[0]}      {rng.randint(10, 999)}.00", 0, font)
        elif kind == "minutes":
            draw.text((left + 40, 140 + line * 130), f"{line + 1}. {' '.join(words)}", 0, font)
        else:
            draw.text((left, 180 + line * 28), " ".join(words), 0, font)
    return image


def encode_pages(*pages, image_format="PNG", **options):
    file = io.BytesIO()
    if len(pages) > 1:
        options |= {"save_all": True, "append_images": pages[1:]}
    pages[0].save(file, image_format, **options)
    return file.getvalue()


def build_text_pdf(lines, *, rotation=0, over=None):
    """With `over`, an image, the text is an invisible layer."""
    if over:
        image = Image.open(io.BytesIO(over))
        pdf = Pdf.open(
            io.BytesIO(encode_pages(image, image_format="PDF", resolution=image.height / 11))
        )
    else:
        pdf = Pdf.new()
        pdf.add_blank_page()
    [page] = pdf.pages
    font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
    page.Resources.Font, page.Rotate = Dictionary(F=font), rotation
    shown = " ".join(f"({line}) Tj T*" for line in lines)
    page.contents_add(f"BT {3 * bool(over)} Tr /F 16 Tf 30 TL 72 700 Td {shown} ET".encode())
    file = io.BytesIO()
    pdf.save(file)
    return file.getvalue()


def build_zip(files, method=ZIP_DEFLATED):
    """Without the time of day, so that the same files give the same bytes."""
    file = io.BytesIO()
    with ZipFile(file, "w") as packed:
        for name, content in files.items():
            packed.writestr(name if isinstance(name, ZipInfo) else ZipInfo(name), content, method)
    return file.getvalue()


def write_scan_directory(folder, seeds, *, by_type=True):
    for kind in WORDS:
        for seed in seeds:
            path = folder / (f"{kind}/{seed}.png" if by_type else f"{kind}-{seed}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(encode_pages(draw_page(kind, seed)))
    return folder


def get_class_centroid(name):
    return np.random.default_rng(list(name.lower().encode())).normal(size=64)


def embed_fake_labels(names):
    return np.array([get_class_centroid(description or name) for name, description in names])


def make_page(kind, seed, *, text=True, noise=1.0):
    rng = np.random.default_rng([list(WORDS).index(kind), seed])
    return Page(
        " ".join(rng.choice(WORDS[kind], 30)) if text else "",
        (get_class_centroid(kind) + noise * rng.normal(size=64)).astype(np.float16),
        rng.bytes(32),
        lambda: encode_pages(draw_page(kind, seed).resize((260, 360)), image_format="WEBP"),
    )


def make_documents(counts, start=0, **options):
    """Documents and their labels, with `counts` of each type in turn."""
    labels = [kind for kind, count in zip(WORDS, counts, strict=False) for _ in range(count)]
    pages = [make_page(kind, start + at, **options) for at, kind in enumerate(labels)]
    return [Document((page,)) for page in pages], labels
