"""The downloads under "Export, share"."""

import re
import runpy

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

from dtap_ui.data.catalogue import Choice, load


@pytest.fixture
def download_file(app, page, tmp_path):
    """Open the dialog, and return a function that downloads one of its files."""
    page.goto("/?data=blobs")
    app.wait_for_result()
    app.click_button("Export, share")

    def download_file(name, role="button"):
        control = page.get_by_role("dialog").get_by_role(role, name=name).first
        control.wait_for()
        app.wait_until_idle()
        with page.expect_download() as download_info:
            control.click()
        path = tmp_path / download_info.value.suggested_filename
        download_info.value.save_as(path)
        return path

    return download_file


def test_tables_and_script_match_the_displayed_result(app, download_file):
    table = pd.read_csv(download_file("Table with clusters"))
    assert table.is_exemplar.sum() == app.get_frame_value("exemplars")
    summary = pd.read_csv(download_file("Cluster summary"))
    assert summary["size"].tolist() == np.bincount(table.cluster).tolist()
    statistics = pd.read_csv(download_file("Iteration statistics"))
    assert len(statistics) == app.get_frame_value("position") - 1
    app.get_by_role("tab", "Python").click()
    assert runpy.run_path(download_file("Script"))["labels"].tolist() == table.cluster.tolist()


def test_saved_figure_contains_the_coloured_points(app, download_file):
    app.get_by_role("tab", "Images").click()
    pixels = np.asarray(Image.open(download_file("PNG", "link")).convert("RGB"))
    assert (np.ptp(pixels, axis=2) > 80).mean() > 0.005
    assert download_file("SVG", "link").read_text(encoding="utf-8").startswith("<svg")


def test_animation_plays_offline_to_the_result(app, browser, download_file):
    with browser.new_page(offline=True) as animation_page:
        animation_page.goto(download_file("Animation").as_uri())
        caption = animation_page.locator("#caption")
        # The keys have no effect until the first frame is drawn.
        expect(caption).not_to_be_empty()
        animation_page.keyboard.press("End")
        expect(caption).to_contain_text(f"{app.get_frame_value('exemplars')} exemplars")
        animation_page.keyboard.press("ArrowLeft")
        expect(caption).to_contain_text("Iteration")
        animation_page.keyboard.press("Space")
        expect(caption).to_contain_text("Result")


def test_images_follow_the_dialog_from_playback_to_the_result(app, page):
    def download_svg():
        with page.expect_download() as download_info:
            page.get_by_role("link", name="SVG").first.click()
        return download_info.value.path().read_text(encoding="utf-8")

    page.goto("/?data=blobs&iteration=1")
    app.wait_for_position(1)
    page.get_by_label("Speed").select_option("1")
    app.click_transport_button("Play")
    app.wait_for_position_above(1)
    app.click_button("Export, share")
    heading = app.get_by_text(re.compile(r"Iteration \d+, not the result"))
    iteration = int(re.search(r"\d+", heading.inner_text())[0])
    app.get_by_role("tab", "Images").click()
    iteration_svg = download_svg()
    assert f": iteration {iteration}<" in iteration_svg
    assert app.get_frame_value("position") == iteration

    app.click_button("Go to the result")
    app.get_by_text("The result:").wait_for()
    app.get_by_role("tab", "Images").click()
    expect(page.locator(".dtap-snapshots img").first).to_have_attribute("alt", re.compile("result"))
    result_svg = download_svg()
    assert "<image" not in result_svg
    # Each point is a disc of two arcs, and each exemplar adds a halo, a disc and a ring.
    disc_count = len(re.findall(r'd="M[^"a-z]+a[^"a-z]+a[^"a-z]+"', result_svg))
    assert disc_count == load(Choice("blobs")).n_points + 3 * app.get_frame_value("exemplars")


def test_focus_and_escape_work_after_a_download(app, page, download_file):
    download_file("Cluster summary")
    expect(app.get_by_role("button", "Cluster summary")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_the_panel_and_its_tab_survive_a_full_rerun(app, page):
    page.goto("/?data=blobs&iteration=40")
    app.wait_for_position(40)
    app.click_button("Export, share")
    app.get_by_role("tab", "Python").click()
    panel = page.get_by_role("dialog").element_handle()
    app.click_button("Go to the result")
    expect(app.get_by_text("The result:")).to_be_visible()
    app.wait_until_idle()
    assert panel.evaluate("(panel) => panel.isConnected")
    expect(app.get_by_role("tab", "Python")).to_have_attribute("aria-selected", "true")


@pytest.mark.parametrize(
    ("path", "figure_selector"),
    [("/messages", ".dtap-figure[data-drawn]"), ("/pruning", ".dtap-traversal[data-query]")],
)
def test_canvas_figures_are_saved_on_the_page_background(app, page, path, figure_selector):
    page.goto(f"{path}?data=blobs")
    page.wait_for_selector(figure_selector)
    app.click_button("Export, share")
    expect(page.get_by_role("dialog")).to_be_focused()
    app.get_by_role("tab", "Images").click()
    with page.expect_download() as download_info:
        page.get_by_role("link", name="PNG").first.click()
    pixels = np.asarray(Image.open(download_info.value.path()).convert("RGB"))
    assert (np.ptp(pixels, axis=2) > 80).mean() > 0.002
    assert pixels[0, 0].tolist() == [255, 255, 255]


def test_a_click_outside_only_closes_the_panel(app, page):
    page.goto("/?data=blobs")
    app.wait_for_result()
    box = app.get_by_text("Advanced").bounding_box()
    app.click_button("Export, share")
    expect(page.get_by_role("dialog")).to_be_focused()
    page.mouse.click(box["x"] + 5, box["y"] + 5)
    expect(page.get_by_role("dialog")).to_have_count(0)
    app.click_button("Export, share")
    app.click_button("Close")
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(app.sidebar.locator("details[open]")).to_have_count(0)
