"""Measure latency and frame rate in the browser: python -m benchmarks.browser"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser

import dtap_core
from benchmarks import teaching_pages
from benchmarks.app_driver import AppDriver, create_context, launch_chromium
from benchmarks.app_server import serve_app
from benchmarks.inputs import generate_blobs
from dtap_ui.data.dataset import MAX_POINTS

# Sets `window.measurement` to a promise of the milliseconds from the next pointerdown until the
# new result and its charts are drawn.
_TIME_NEXT_RESULT = """() => {
    const player = document.querySelector(".dtap-player");
    const previousEpoch = Number(player.dataset.epoch);
    const charts = player.querySelector(".progress");
    window.measurement = new Promise((resolve) => addEventListener("pointerdown", (event) => {
        const checkResult = () => player.dataset.epoch > previousEpoch
            && charts.dataset.drawn.startsWith(`${player.dataset.epoch}/true/`)
            ? resolve(performance.now() - event.timeStamp) : requestAnimationFrame(checkResult);
        checkResult();
    }, { once: true, capture: true }));
}"""
# Sets `window.measurement` to a promise of the rate of animation frames that show a new position,
# over one complete playback.
_MEASURE_FRAME_RATE = """() => {
    const frame = document.querySelector(".dtap-player").dataset;
    const lastPosition = frame.position, timestamps = [];
    let displayedPosition = lastPosition;
    window.measurement = new Promise((resolve) => {
        const recordFrame = (timestamp) => {
            if (frame.position !== displayedPosition) timestamps.push(timestamp);
            displayedPosition = frame.position;
            if (timestamps.length && displayedPosition === lastPosition)
                resolve((1000 * (timestamps.length - 1)) / (timestamp - timestamps[0]));
            else requestAnimationFrame(recordFrame);
        };
        requestAnimationFrame(recordFrame);
    });
}"""
# Returns the rate at which previews are drawn, while the held slider moves to the next stop in
# every animation frame.
_MEASURE_PREVIEW_RATE = """async (slider) => {
    const player = document.querySelector(".dtap-player");
    const pressKey = (key) => slider.dispatchEvent(new KeyboardEvent("keydown", { key }));
    const [startCount, startTime] = [Number(player.dataset.previews ?? 0), performance.now()];
    pressKey("Home");
    while (player.dataset.preview !== slider.ariaValueMax) {
        await new Promise(requestAnimationFrame);
        pressKey("ArrowRight");
    }
    const seconds = (performance.now() - startTime) / 1000;
    pressKey("Escape");
    return (player.dataset.previews - startCount) / seconds;
}"""


def _open_blobs(app: AppDriver, point_count: int) -> None:
    app.page.goto(f"/?data=blobs&size={point_count}")
    app.wait_for_result()


def measure_frame_rate(app: AppDriver, point_count: int) -> float:
    """Return the frames per second at the maximum speed, 60 iterations per second."""
    _open_blobs(app, point_count)
    app.page.get_by_label("Speed").select_option("60")
    app.page.evaluate(_MEASURE_FRAME_RATE)
    app.click_transport_button("Play")
    return app.page.evaluate("measurement")


def measure_previews(app: AppDriver, url: str, name: str) -> dict[str, float]:
    """Return the delay of the previews, and their rate while the slider passes every stop."""
    app.page.goto(url)
    app.page.wait_for_selector(".dtap-player[data-finished=true]")
    start_time = time.perf_counter()
    app.page.wait_for_selector(".dtap-preference.sidebar:not([data-loaded=false])[data-loaded]")
    first_stage_seconds = time.perf_counter() - start_time
    app.page.wait_for_selector(".dtap-preference.sidebar[data-loaded=true]", timeout=600_000)
    seconds = time.perf_counter() - start_time
    app.wait_for_result()
    rate = app.get_slider("Preference").evaluate(_MEASURE_PREVIEW_RATE)
    return {
        f"seconds from the first result to the low counts' previews, {name}": first_stage_seconds,
        f"seconds from the first result to the last preview, {name}": seconds,
        f"pictures a second under the moving slider, {name}": rate,
    }


def measure_large_previews(browser: Browser) -> dict[str, float]:
    """Return `measure_previews` for a file at the app's limit, which no bundled set reaches."""
    with tempfile.TemporaryDirectory() as directory:
        np.save(path := Path(directory, "blobs.npy"), generate_blobs(MAX_POINTS, 2))
        with serve_app(str(path)) as server, create_context(browser) as context:
            app = AppDriver(context.new_page())
            return measure_previews(app, server.url, f"{MAX_POINTS:,} points")


def measure_preference_latency(app: AppDriver, point_count: int) -> float:
    """Return the median seconds from a click on the preference slider to the new result.

    The five clicks range from N^0.2 to N^0.6 clusters, for N points.
    """
    _open_blobs(app, point_count)
    latencies = []
    for fraction in (0.2, 0.6, 0.35, 0.55, 0.45):
        epoch = app.get_frame_value("epoch")
        app.page.evaluate(_TIME_NEXT_RESULT)
        app.click_slider("Preference", fraction)
        latencies.append(app.page.evaluate("measurement") / 1000)
        app.wait_for_result(epoch)
    return statistics.median(latencies)


def measure_startup(browser: Browser) -> tuple[float, float]:
    """Return the seconds to the first chart and to the first result, with an empty HTTP cache."""
    page = create_context(browser).new_page()
    start_time = time.perf_counter()
    with serve_app() as server, page.context:
        page.goto(server.url, wait_until="commit")
        page.wait_for_function("document.querySelector('.dtap-player')?.dataset.frames")
        chart_seconds = time.perf_counter() - start_time
        page.wait_for_function("document.querySelector('.dtap-player').dataset.finished == 'true'")
        return chart_seconds, time.perf_counter() - start_time


def collect_metrics() -> dict[str, float]:
    """Return each metric under a name that states its unit. Compilation is excluded."""
    dtap_core.compile_kernels()
    metrics = {}
    with launch_chromium() as browser:
        chart_seconds, result_seconds = measure_startup(browser)
        metrics["seconds from the command to the first chart"] = chart_seconds
        metrics["seconds from the command to the first result"] = result_seconds
        with serve_app() as server:
            app = AppDriver(create_context(browser, base_url=server.url).new_page())
            for point_count in (1000, 50_000):
                name = f"frames a second, {point_count:,} points"
                metrics[name] = measure_frame_rate(app, point_count)
            for point_count in (1000, 50_000):
                url = f"/?data=blobs&size={point_count}"
                metrics |= measure_previews(app, url, f"{point_count:,} points")
            metrics |= measure_previews(app, "/?data=digits", "Digits")
            for point_count in (1000, 10_000):
                name = f"seconds from moving the preference to the result, {point_count:,} points"
                metrics[name] = measure_preference_latency(app, point_count)
        metrics |= measure_large_previews(browser)
    return metrics | teaching_pages.collect_metrics()


if __name__ == "__main__":
    for label, value in collect_metrics().items():
        print(f"{value:7.2f}  {label}")
