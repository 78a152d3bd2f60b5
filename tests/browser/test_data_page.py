"""The Data page: the gallery, uploads and the drawing canvas."""

import re

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.app_driver import AppDriver, compute_plot_position, create_context
from benchmarks.app_server import serve_app

POINTS = np.random.default_rng(0).normal(np.repeat([[0, 0], [9, 0], [0, 9]], 20, axis=0))
TABLE = pd.DataFrame(
    {"name": [f"Zoë {index}" for index in range(60)], "a": POINTS[:, 0], "b": POINTS[:, 1]}
)
EUROPEAN_CSV = TABLE.to_csv(index=False, sep=";", decimal=",").encode("cp1252")


def open_section(app, section):
    app.page.goto("/data?data=tiny")
    app.get_by_text(section, exact=True).click()


def expect_main_text(app, text):
    expect(app.main.get_by_text(text).filter(visible=True).first).to_be_visible()


def select_tool(app, name):
    tool = app.get_by_role("radio", name)
    tool.click()
    expect(tool).to_be_checked()


def test_gallery_card_opens_its_dataset_in_explore(app, page):
    page.goto("/data?data=tiny")
    app.click_button("Moons")
    app.wait_for_result()
    expect(app.sidebar).to_contain_text("Two curved groups")


def test_upload_is_clustered_and_survives_navigation_and_an_invalid_upload(app):
    open_section(app, "Your table")
    app.upload_file("good.csv", EUROPEAN_CSV)
    expect_main_text(app, "3 clusters")
    app.click_button("Watch it cluster")
    expect(app.player).to_have_attribute("data-exemplars", "3")

    app.click_link("Data")
    expect_main_text(app, "60 rows, clustered by 'a' and 'b'")
    app.upload_file("bad.csv", b"x,y\n1,2\n3,4,5\n6,7\n")
    expect_main_text(app, "Line 3 has 3 fields")
    expect(app.sidebar).to_contain_text("60 rows")
    app.click_button("Back to good")
    app.select_option("Weights", "b")
    expect(app.sidebar).to_contain_text("clustered by 'a', weighted by")


def test_ambiguous_table_is_resolved_on_the_page(app, page):
    open_section(app, "Your table")
    app.require_unique(page.get_by_label("Pasted cells")).fill("a;b\n1,250;2,500\n3,750;1,125\n")
    app.click_button("Use this text")
    expect_main_text(app, "thousands separator")
    app.select_option("Decimal mark", "comma: 1.234,5")
    expect(app.sidebar).to_contain_text("2 rows")

    app.upload_file("matrix.csv", b",a,b,c\na,0,1,9\nb,1,0,8\nc,9,8,0\n")
    expect_main_text(app, "looks like a square matrix")
    app.get_by_text("distances", exact=True).click()
    expect(app.sidebar).to_contain_text("a matrix of distances")


@pytest.mark.parametrize("text", ["![x](y) **b** :red[c] $d$", "<img src=x><a href=y>z</a>"])
def test_markup_in_user_text_is_escaped(app, text):
    open_section(app, "Your table")
    names = [f"{text} {index}" for index in range(60)]
    table = TABLE.assign(name=names).rename(columns={"a": text})
    app.upload_file("odd *one*.csv", table.to_csv(index=False).encode())
    expect_main_text(app, "3 clusters")
    # The escaping inserts U+2060 WORD JOINER between some characters.
    expect_main_text(app, re.compile("\u2060?".join(map(re.escape, f"clustered by '{text}'"))))
    plot = app.get_chart("table_plot")
    expect(plot.locator(".xtitle")).to_have_text(text)
    plot.wait_for_function("(plot) => plot.data.length > 1")
    app.wait_until_idle()
    plot.hover(position=compute_plot_position(plot, *POINTS[0]))
    expect(plot.locator(".hovertext")).to_contain_text(text)


def test_points_are_drawn_erased_and_restored(app):
    open_section(app, "Draw")
    plot = app.get_chart("canvas")
    select_tool(app, "Points")
    for point_count, coordinates in enumerate([(2, 2), (3, 2), (12, 7)], start=1):
        app.click_plot(plot, *coordinates)
        expect(app.sidebar).to_contain_text(re.compile(f"{point_count} points? drawn"))
    select_tool(app, "Erase")
    app.drag_on_plot(plot, (1, 2), (4, 2))
    expect(app.sidebar).to_contain_text("1 point drawn")
    app.click_button("Undo")
    expect(app.sidebar).to_contain_text("3 points drawn")


def test_command_opens_the_app_on_a_file(browser, tmp_path):
    path = tmp_path / "points.csv"
    path.write_bytes(EUROPEAN_CSV)
    with serve_app(str(path)) as server, create_context(browser) as context:
        app = AppDriver(context.new_page())
        app.page.goto(f"{server.url}/data")
        expect_main_text(app, "3 clusters")
        expect(app.sidebar).to_contain_text("60 rows")


def test_quick_clicks_all_add_points_and_clear_removes_the_drawing(app, page):
    open_section(app, "Draw")
    plot = app.get_chart("canvas")
    select_tool(app, "Points")
    app.wait_until_idle()
    positions = [compute_plot_position(plot, 1 + index * 0.7, 1 + index % 7) for index in range(20)]
    box, plot_element = plot.bounding_box(), plot.element_handle()
    for index, position in enumerate(positions):
        page.mouse.click(box["x"] + position["x"], box["y"] + position["y"], delay=index * 10)
    expect(app.sidebar).to_contain_text("20 points drawn")
    assert plot_element.evaluate("(plot) => plot.isConnected")
    page.reload()
    app.click_button("By keyboard")
    app.get_by_role("spinbutton", "Across").press("Enter")
    expect(app.sidebar).to_contain_text("21 points drawn")
    page.keyboard.press("Escape")
    app.click_button("Clear", exact=True)
    expect(app.get_by_role("combobox", "Data set")).to_have_value("US airports")
    app.click_button("Undo")
    expect(app.sidebar).to_contain_text("21 points drawn")


def test_categories_text_and_edge_lists_have_working_controls(app, page):
    open_section(app, "Your table")
    table = TABLE.assign(colour=["red", "blue"] * 30, size=np.arange(60) % 7 + 1.5)
    app.upload_file("mixed.csv", table.to_csv(index=False).encode())
    app.select_option("Weights", "size")
    expect(app.sidebar).to_contain_text("Started on the suggested count: 3 clusters")
    app.wait_until_idle()
    app.get_by_role("combobox", "Columns").click()
    app.get_by_role("option", "colour").click()
    expect_main_text(app, "with categories in 'colour'")
    page.keyboard.press("Escape")
    app.select_option("Cluster by", "Text")
    expect(app.get_by_role("radio", "Characters")).to_be_checked()
    select_tool(app, "Edit distance")
    expect(app.sidebar).to_contain_text("edit distance")
    app.select_option("Cluster by", "An edge list")
    select_tool(app, "distances")
    expect(app.sidebar).to_contain_text("120 nodes")


def test_table_is_pasted_and_read_by_keyboard_at_phone_width(browser, server):
    with create_context(browser, 390, 720, base_url=server.url, has_touch=True) as context:
        app = AppDriver(page := context.new_page())
        page.goto("/data?data=tiny")
        app.get_by_role("radio", "Your table").press("Space")
        app.require_unique(page.get_by_label("Pasted cells")).focus()
        page.keyboard.insert_text(TABLE.to_csv(index=False))
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect_main_text(app, "3 clusters")
        assert app.main.evaluate("(main) => main.scrollWidth <= main.clientWidth")
        app.get_by_role("button", "Read the clusters").tap()
        expect(page).to_have_url(re.compile(r"/clusters\?data=own"))
