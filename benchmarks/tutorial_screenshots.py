"""Follow docs/tutorial.md and capture its images: python -m benchmarks.tutorial_screenshots"""

from playwright.sync_api import expect

from benchmarks.app_driver import AppDriver, create_context, launch_chromium
from benchmarks.app_server import PROJECT_ROOT, serve_app
from benchmarks.screenshots import OUTPUT_DIRECTORY

_NEW_ROWS = b"""bill_length_mm,bill_depth_mm,flipper_length_mm,body_mass_g
47.5,14.9,217,5100
38.8,18.4,189,3700
48.0,15.0,215,15000
"""


def save_tutorial_screenshots(app: AppDriver) -> None:
    """Write one image for each of the tutorial's steps 1, 3 and 5."""
    page = app.page

    def enter_text(label: str, text: str) -> None:
        box = app.get_by_role("textbox", label, exact=True)
        box.fill(text)
        box.press("Enter")

    def save_screenshot(name: str) -> None:
        app.wait_until_idle()
        page.mouse.move(0, 0)
        page.wait_for_timeout(1000)  # for the charts' last redraw
        page.screenshot(path=OUTPUT_DIRECTORY / f"tutorial-{name}.png", animations="disabled")

    page.goto("/")
    app.wait_for_result()
    app.click_button("Upload")
    page.locator("input[type=file]").set_input_files(PROJECT_ROOT / "datasets/penguins.csv.gz")
    expect(page.get_by_text("342 rows").first).to_be_visible()
    page.wait_for_selector(".dtap-chart[data-drawn]")
    save_screenshot("upload")

    enter_text("Clusters", "3")
    app.click_link("Clusters")
    clusters = page.locator(".dtap-cluster-list button")
    expect(clusters).to_have_count(3)
    clusters.filter(has_text="123 rows").click()
    expect(page.locator(".dtap-exemplar")).to_contain_text("Gentoo")
    enter_text("Name of the selected cluster", "Gentoo")
    expect(page.get_by_text("rows in “Gentoo”")).to_be_visible()
    save_screenshot("clusters")

    app.click_button("Label new rows")
    app.get_container("assignment").locator("input").first.set_input_files(
        {"name": "new-penguins.csv", "mimeType": "text/csv", "buffer": _NEW_ROWS}
    )
    expect(page.get_by_text("Assigned 3 rows")).to_be_visible()
    save_screenshot("assign")


if __name__ == "__main__":
    with serve_app() as server, launch_chromium() as browser:
        context = create_context(browser, 1440, 900, base_url=server.url)
        save_tutorial_screenshots(AppDriver(context.new_page()))
