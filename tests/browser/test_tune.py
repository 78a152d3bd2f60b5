"""The Tune page."""

import re

from playwright.sync_api import expect

from benchmarks.app_driver import AppDriver, create_context
from benchmarks.app_server import serve_app
from dtap_core import compute_preference_path
from dtap_ui.data.catalogue import Choice, load


def select_view(app, name):
    app.get_container("tune_view").get_by_text(name).click()


def open_tune(app, query="data=blobs"):
    """Open the Preference view, and wait for its curves."""
    app.page.goto(f"/tune?{query}")
    expect(app.get_by_role("button", "Use this count")).to_be_visible()
    app.wait_until_idle()


def open_view(app, name):
    """Open another view without waiting for the Preference view's path."""
    app.page.goto("/tune?data=blobs")
    select_view(app, name)
    return app.get_container(f"tune-view-{name}")


def test_deep_link_opens_on_a_cold_server(browser):
    with serve_app() as server, create_context(browser, base_url=server.url) as context:
        app = AppDriver(context.new_page())
        open_tune(app)
        expect(app.get_container("tune-suggestion")).to_contain_text("7 clusters hold over")
        expect(app.get_by_role("combobox", "Data set")).to_be_visible()
        expect(app.main).to_contain_text("Found by local search")


def test_clicked_count_applies_to_every_page(app):
    open_tune(app)
    result_count = app.get_container("tune-now").locator(".dtap-facts b")
    app.get_container("path-gallery").get_by_role("button", name="2 clusters", exact=True).click()
    expect(result_count).to_have_text("2")
    app.wait_until_idle()
    app.click_button("Use this count")
    expect(result_count).to_have_text("7")
    expect(app.get_by_role("button", "In use")).to_be_visible()

    app.wait_until_idle()
    app.click_button("How far from the best?")
    certificate = app.require_unique(
        app.page.locator(".st-key-tune-now [data-testid=stAlertContentSuccess]")
    )
    expect(certificate).to_contain_text("Within 0.")

    path = compute_preference_path(load(Choice("blobs")).X)
    plateau = max((p for p in path.plateaus if p.n_clusters != 7), key=lambda p: p.width)
    app.click_plot(app.get_chart("tune-curves"), -path.get_preference(plateau.n_clusters), 200)
    expect(result_count).to_have_text(str(plateau.n_clusters))
    app.click_link("Explore")
    expect(app.player).to_have_attribute("data-exemplars", str(plateau.n_clusters))


def test_damping_map_cell_sets_the_damping(app):
    open_view(app, "Damping")
    plot = app.get_chart("tune-iterations")
    expect(plot.locator(".bartext")).to_have_count(49)
    expect(plot).to_contain_text("✕")
    app.click_plot(plot, 3, 2)
    expect(app.get_slider("Damping")).to_have_value("0.6")


def test_runs_are_compared(app):
    view = open_view(app, "Compare")
    expect(view).to_contain_text("ρ only")
    app.wait_until_idle()
    view.get_by_text("scikit-learn").click()
    expect(view).to_contain_text("The answers match. The same exemplars, after as many iterations")
    read_colors = "plot => plot.data.map(trace => JSON.stringify(trace.marker?.color ?? null))"
    left, right = (app.get_chart(f"tune-side-{side}") for side in range(2))
    expect(right.locator(".scatterlayer .point").first).to_be_attached()
    assert left.evaluate(read_colors) == right.evaluate(read_colors)
    app.click_button("Pin this run")
    expect(view).to_contain_text("Both sides are the same run")
    app.enter_number("Exact preference", -5)
    expect(view).to_contain_text("The answers differ.")
    expect(view.locator(".dtap-facts").first).to_contain_text("7 clusters")


def test_hierarchy_cut_is_part_of_the_link(app, page):
    view = open_view(app, "Hierarchy")
    expect(view).to_contain_text("7 clusters, not grouped")
    expect(app.get_chart("tune-tree").locator(".xtick text").first).to_contain_text("point ")
    app.click_button("Cut into 3 groups")
    expect(view).to_contain_text("7 clusters in 3 groups")
    expect(page).to_have_url(re.compile("groups=3"))
    app.click_plot(app.get_chart("tune-tree"), 200, 3)
    expect(view).to_contain_text("7 clusters, not grouped")


def test_large_damping_map_starts_on_request_and_can_be_stopped(app, page):
    page.goto("/tune?data=blobs&size=5000")
    select_view(app, "Damping")
    app.click_button("Start", exact=True)
    expect(app.main.get_by_role("button", name="Stop").first).to_be_visible()
    select_view(app, "Compare")
    app.click_button("Stop it and compare now")
    select_view(app, "Damping")
    expect(app.main).to_contain_text("Stopped after")
