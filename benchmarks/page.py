"""The whole path, from the learner to pixels in headless Chromium at 1440×900. Run it on a quiet machine.

With QUICK set, the minute flat out is five seconds and the starts are not timed.
"""

import os
import random
import tempfile
import time
from typing import Any

import numpy as np
import psutil
from playwright.sync_api import Browser, Page

from chalknet.labs.catalog import labs
from scripts.browser import advance, chromium, command, new_page, open_lab, serve

CASES: list[tuple[str, dict[str, Any]]] = [("mlp", {"hidden": [8] * 6}), ("som", {"rows": 50, "cols": 50})]

# From the input event to the first frame that shows its result.
_TIME_ANSWERS = """
window.answers = [];
let asked = null;
const note = (event) => { asked = { at: event.timeStamp, after: requested }; };
document.addEventListener("pointerdown", note, true);
// On top of a point, a press might begin a drag, so the click counts from its release.
document.addEventListener("pointerup", (event) => asked?.after === requested && note(event), true);
document.addEventListener("chalknet-command", note, true);
document.addEventListener("chalknet-frame", () => {
  if (!asked || confirmed <= asked.after || confirmed < requested || shown.transport.hurrying) return;
  const { at } = asked;
  asked = null;
  // The canvases are painted in a microtask that is already queued.
  queueMicrotask(() => answers.push(performance.now() - at));
});
"""


def rates(page: Page, seconds: float) -> tuple[float, float]:
    """Frames painted and steps taken, each a second, while it plays."""
    script = """async (seconds) => {
      const read = () => [performance.now(), frames_painted, shown.transport.step];
      const before = read();
      await new Promise((done) => setTimeout(done, 1000 * seconds));
      return read().map((value, index) => value - before[index]);
    }"""
    milliseconds, frames, steps = page.evaluate(script, seconds)
    return 1000 * frames / milliseconds, 1000 * steps / milliseconds


def headless_rate(lab_id: str, values: dict[str, Any], first: int, seconds: float) -> float:
    lab = labs()[lab_id].start(**values)
    lab.learner.advance(first + 1)
    began, start = time.perf_counter(), lab.step
    while time.perf_counter() - began < seconds:
        lab.learner.advance(5_000)
    return (lab.step - start) / (time.perf_counter() - began)


def answers(page: Page) -> str:
    page.wait_for_timeout(100)
    times = page.evaluate("answers.splice(0)")
    median, high, worst = np.percentile(times, [50, 95, 100])
    return f"median {median:.0f} ms, 95th percentile {high:.0f} ms, worst {worst:.0f} ms"


def clicks(page: Page) -> str:
    dice, box = random.Random(0), page.locator("[data-panel=stage] canvas").bounding_box()
    assert box
    page.evaluate("answers.length = 0")
    for _ in range(100):
        page.mouse.click(
            box["x"] + dice.uniform(0.3, 0.8) * box["width"], box["y"] + dice.uniform(0.2, 0.8) * box["height"]
        )
        page.wait_for_timeout(dice.uniform(70, 90))
    return answers(page)


def lab_figures(browser: Browser, address: str, lab_id: str, values: dict[str, Any], *, long: bool) -> None:
    page = new_page(browser)
    open_lab(page, address, lab_id)
    page.evaluate(_TIME_ANSWERS)
    command(page, type="set", values=values)
    print(f"{lab_id} {values}\n  click, paused: {clicks(page)} (target 35)")
    # The som takes its first steps slowly on purpose, and a frame is painted only when there is a new step.
    advance(page, 300)
    command(page, type="play")
    page.wait_for_timeout(500)
    print(f"  lecture speed: {rates(page, 4)[0]:.1f} frames/s (target 55)")
    print(f"  click, playing: {clicks(page)} (target 35)")
    command(page, type="speed", speed=None)
    page.wait_for_timeout(1000)
    first = page.evaluate("shown.transport.step")
    frames, steps = rates(page, 60 if long else 5)
    for _ in range(20):
        command(page, type="play")
        page.wait_for_timeout(100)
        page.evaluate("answers.pop()")
        command(page, type="pause")
        page.wait_for_timeout(20)
    pauses = answers(page)
    share = steps / headless_rate(lab_id, values, first, 2)
    print(f"  flat out: {frames:.1f} frames/s (target 30), {steps:,.0f} steps/s, {share:.0%} of headless (target 50%)")
    print(f"  Pause, flat out: {pauses} (target 35)")
    horizon = page.evaluate("shown.transport.horizon")
    for step in random.Random(1).sample(range(horizon), 20):
        command(page, type="seek", step=step)
    print(f"  jump within {horizon:,} steps: {answers(page)} (target 200)", flush=True)
    page.context.close()


def first_picture(browser: Browser, lab_id: str, cache: str) -> float:
    page, began = new_page(browser), time.perf_counter()
    with serve(env={"CHALKNET_CACHE": cache}) as server:
        page.goto(f"{server.address}/labs/{lab_id}")
        page.wait_for_selector("main.stage canvas")
        seconds = time.perf_counter() - began
    page.context.close()
    return seconds


def main() -> None:
    with chromium() as browser:
        for lab_id in () if "QUICK" in os.environ else ("perceptron", "mlp", "som"):
            with tempfile.TemporaryDirectory() as cache:
                cold, warm = first_picture(browser, lab_id, cache), first_picture(browser, lab_id, cache)
            print(
                f"{lab_id}: first picture {cold:.1f} s on the very first start (target 8), then {warm:.1f} s (target 3)"
            )
        with serve() as server:
            for lab_id, values in CASES:
                lab_figures(browser, server.address, lab_id, values, long="QUICK" not in os.environ)
            process, page = psutil.Process(server.process.pid), new_page(browser)
            open_lab(page, server.address, "som")
            page.wait_for_timeout(4000)
            idle = process.cpu_percent(interval=3)
            print(
                f"resident after all that: {process.memory_info().rss / 1e6:.0f} MB (target 400); idle CPU {idle:.1f}%"
            )
