"""The second click of a double click changes no data."""

import pytest
from playwright.sync_api import expect


def get_center(locator):
    """Scroll `locator` into view, and return its center as (x, y) in the viewport."""
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def send_second_click(page, locator):
    """Send the second click of a double click to `locator`, and return the requests it starts."""
    page.evaluate("""() => {
        window.requests = [];
        addEventListener("htmx:beforeRequest", ({ detail }) => requests.push(detail.pathInfo));
    }""")
    page.mouse.move(*get_center(locator))
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    return page.evaluate("requests")


@pytest.mark.parametrize(("role", "name"), [("button", "Bring back"), ("link", "Documents")])
def test_double_click_does_not_act_on_swapped_page(open_page, user, collection, role, name):
    collection.types.update(retired=True)
    type_count = collection.types.count()
    page = open_page(user, "types", collection.uuid)
    buttons = page.get_by_role("button", name="Bring back")
    buttons.first.click()
    expect(buttons).to_have_count(type_count - 1)

    assert send_second_click(page, page.get_by_role(role, name=name).first) == []

    buttons.first.click()
    expect(buttons).to_have_count(type_count - 2)


def test_double_click_submits_form_once(open_page, user, collection):
    page = open_page(user, "collections")
    page.get_by_label("Name").first.fill("Parish")
    submit_counts = page.evaluate_handle("""() => {
        const counts = { submit: 0 };
        addEventListener("submit", () => counts.submit++, true);
        return counts;
    }""")
    page.route("**/*", lambda route: route.abort())
    page.locator("form.card button").dblclick()
    assert submit_counts.json_value() == {"submit": 1}
