"""The teaching pages at a projector's 1024×768, with the sidebar open."""

import pytest
from playwright.sync_api import expect

from dtap_ui.views.learn.course import LESSONS, read_lesson_text


@pytest.fixture(autouse=True)
def set_viewport(page):
    page.set_viewport_size({"width": 1024, "height": 768})


def test_next_has_one_position_in_every_lesson(app, page):
    page.goto("/learn")
    boxes = []
    for key in LESSONS:
        expect(app.get_by_role("heading", read_lesson_text(key).heading)).to_be_visible()
        app.wait_until_idle()
        button = app.get_by_role("button", "Next:")
        expect(button).to_be_in_viewport(ratio=1)
        boxes.append(button.bounding_box())
        button.click()
    assert all(box == pytest.approx(boxes[0], abs=1) for box in boxes)


def test_each_equation_is_on_one_line(app, page):
    page.goto("/messages?data=tiny&damping=0.5&iteration=1")
    equations = page.locator(".dtap-equations")
    expect(equations).to_have_count(2)
    app.wait_until_idle()
    row_counts = equations.locator(".side").evaluate_all(
        "(sides) => sides.map((side) => new Set([...side.children].map((c) => c.offsetTop)).size)"
    )
    assert set(row_counts) == {1}
    expect(app.get_by_role("button", "Export, share")).to_be_in_viewport(ratio=1)
