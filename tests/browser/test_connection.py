"""What survives a reload, an outage and a server restart, and who can see an upload."""

import re

import pytest
from playwright.sync_api import expect

from benchmarks.app_driver import AppDriver, create_context
from benchmarks.app_server import serve_app
from tests.browser.outage import Relay
from tests.browser.test_data_page import EUROPEAN_CSV, open_section

OWN_ADDRESS = re.compile(r"\?data=own$")


def upload_and_configure(app):
    open_section(app, "Your table")
    app.upload_file("good.csv", EUROPEAN_CSV)
    app.select_option("Weights", "b")
    expect(app.sidebar).to_contain_text("clustered by 'a', weighted by 'b'.")
    app.select_option("Weights", "none")
    expect(app.sidebar).to_contain_text("clustered by 'a' and 'b'")
    app.select_option("True classes", "name")
    app.enter_number("Exact preference", -2)
    expect(app.page).to_have_url(OWN_ADDRESS)
    app.click_link("Explore")
    app.wait_for_result()
    exemplar_count = app.get_frame_value("exemplars")
    assert exemplar_count > 5
    return exemplar_count


def expect_upload(app, exemplar_count):
    expect(app.get_by_role("combobox", "Data set")).to_have_value("Your data: good.csv")
    expect(app.player).to_have_attribute("data-exemplars", str(exemplar_count))
    expect(app.page).to_have_url(OWN_ADDRESS)


def test_upload_survives_reloads_and_stays_in_its_tab(app, page, context):
    exemplar_count = upload_and_configure(app)
    page.reload()
    expect_upload(app, exemplar_count)

    with context.new_page() as other_page:
        other_page.goto(page.url)
        expect(other_page.get_by_role("alert")).to_contain_text("never leaves that tab")
        expect(other_page).to_have_url(re.compile("data=airports"))

    # Like a duplicated tab, a pop-up starts with a copy of its opener's sessionStorage.
    with page.expect_popup() as popup_info:
        page.evaluate("open(location.href)")
    with popup_info.value as duplicate_page:
        duplicate = AppDriver(duplicate_page)
        expect_upload(duplicate, exemplar_count)
        duplicate.select_option("Data set", "Tiny")
        expect(duplicate_page).to_have_url(re.compile("data=tiny"))
    expect_upload(app, exemplar_count)

    app.select_option("Data set", "Moons")
    expect(page).to_have_url(re.compile("data=moons"))
    page.reload()
    app.select_option("Data set", "Your data: good.csv")
    expect_upload(app, exemplar_count)
    app.click_link("Data")
    expect(app.get_by_role("combobox", "True classes")).to_have_value("name")
    app.select_option("Names", "none")
    expect(app.get_by_role("combobox", "Names")).to_have_value("none")
    app.click_link("Explore")
    expect_upload(app, exemplar_count)


# With a TTL of zero, Streamlit starts a new session, as it does after an outage of two minutes.
@pytest.mark.parametrize("session_ttl", [120, 0])
def test_upload_and_player_survive_an_outage_and_a_restart_is_reported(browser, session_ttl):
    with (
        serve_app(f"--server.disconnectedSessionTTL={session_ttl}") as server,
        Relay(server.url) as relay,
        create_context(browser, base_url=relay.url) as context,
    ):
        app = AppDriver(context.new_page())
        notices = app.page.locator(".dtap-notices")
        exemplar_count = upload_and_configure(app)
        position = app.get_frame_value("position")

        relay.cut_connections()
        expect(notices.get_by_text("Offline")).to_be_visible()
        app.page.keyboard.press("ArrowLeft")
        expect(app.transport).to_have_attribute("data-position", str(position))
        with app.page.expect_response(lambda response: "/frame" in response.url and response.ok):
            relay.restore_connections()
        expect(notices.get_by_text("Offline")).to_be_hidden()
        expect_upload(app, exemplar_count)
        app.wait_for_position(position)
        app.page.keyboard.press("ArrowLeft")
        app.wait_for_position(position - 1)

        if session_ttl:
            with serve_app() as new_server:
                relay.target_url = new_server.url
                relay.cut_connections()
                relay.restore_connections()
                expect(notices).to_contain_text("was restarted, so your data “good.csv”")
                expect(app.sidebar).to_contain_text("airports")
                expect(app.player).to_have_attribute("data-finished", "true")


def test_back_and_forward_change_the_lesson(app, page):
    heading = app.require_unique(app.main.get_by_role("heading", level=2))
    page.goto("/learn?data=airports")
    for number in (2, 3):
        app.wait_until_idle()
        previous_url = page.url
        app.click_button("Next:")
        expect(heading).to_contain_text(f"{number} ·")
        expect(page).not_to_have_url(previous_url)
    for move, number in ((page.go_back, 2), (page.go_back, 1), (page.go_forward, 2)):
        move()
        expect(heading).to_contain_text(f"{number} ·")
    page.reload()
    expect(heading).to_contain_text("2 ·")


def test_late_responses_to_quick_clicks_keep_the_page_online(app, page):
    held_messages, is_holding = [], False

    def connect_socket(client):
        def forward_message(message):
            if is_holding:
                held_messages.append((client, message))
            else:
                client.send(message)

        client.connect_to_server().on_message(forward_message)

    page.route_web_socket(re.compile("_stcore/stream"), connect_socket)
    page.goto("/learn?lesson=vectors")
    expect(app.get_by_role("radiogroup", "Schedule")).to_be_visible()
    app.wait_until_idle()
    # Several reruns finish between the request for lesson 6 and its response.
    is_holding = True
    for number in (1, 2, 1, 2, 6):
        app.sidebar.get_by_text(re.compile(f"^{number} · ")).click()
        page.wait_for_timeout(1000)
    is_holding = False
    for client, message in held_messages:
        client.send(message)
    app.sidebar.get_by_text(re.compile("^8 · ")).click()
    expect(app.get_by_role("radiogroup", "Case")).to_be_visible()
    expect(page.get_by_text("Connection error")).to_have_count(0)
