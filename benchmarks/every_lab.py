"""Every lab at its defaults, at ten times the data, and at the largest settings and data that it allows.

Name labs in the environment variable LABS to measure only those. Run it on a quiet machine.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from time import perf_counter
from typing import Any

import numpy as np
from playwright.sync_api import Browser

from benchmarks.page import rates
from chalknet.data.dataset import Recipe
from chalknet.engine.screen import draw_session
from chalknet.engine.session import Session
from chalknet.engine.warm import prepare
from chalknet.labs.catalog import labs
from chalknet.labs.edits import AddPoints
from chalknet.labs.lab import AnyLab
from chalknet.labs.settings import controls_of
from chalknet.web.frames import encode
from scripts.browser import chromium, command, new_page, serve

STALL_SECONDS = 0.1


def timed(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


def largest_settings(lab_type: type[AnyLab]) -> dict[str, Any]:
    """Every count at its limit, as far as the lab takes them together."""
    values: dict[str, Any] = {}
    for name, control in controls_of(lab_type.settings_model()).items():
        if control.kind in ("integer", "layers") and not control.hidden:
            most = int(control.high or 0)
            with suppress(ValueError):
                tried = {**values, name: (most,) * control.most if control.most else most}
                if lab_type.start(**tried).status.kind != "waiting":
                    values = tried
    return values


def setups(lab_type: type[AnyLab]) -> Iterator[tuple[str, Callable[[], AnyLab]]]:
    yield "defaults", lab_type.start
    if preset := next((preset for preset in lab_type.presets if preset.size), None):
        for name, size in (("10x data", 10 * preset.size), ("most data", lab_type.most_points)):
            data = preset.data(Recipe(preset=preset.id, size=min(size, lab_type.most_points - 1)))
            yield name, lambda data=data: lab_type.start(data, **preset.settings)  # type: ignore[misc]
    values = largest_settings(lab_type)
    yield "largest", lambda: lab_type.start(**values)


def engine_figures(start: Callable[[], AnyLab]) -> str:
    began = perf_counter()
    session = Session(start())
    stalls = {"start": perf_counter() - began, "step": 0.0}
    run, costs, sizes, held = session.run, [], [], set[int]()
    session.transport.play()
    for _ in range(8):
        stalls["step"] = max(stalls["step"], timed(lambda: run.advance(10**9, perf_counter() + 0.01)))
        began = perf_counter()
        frame = encode(draw_session(session))
        costs.append(perf_counter() - began)
        sizes.append(len(frame.message(held, 0)))
        held = set(frame.layers)
    speed, stalls["frame"] = run.step / max(run.seconds, 1e-9), max(costs)
    if session.lab.tasks:
        stalls["edit"] = timed(lambda: session.apply(AddPoints(xy=[(0.1, 0.2)]))) + timed(lambda: draw_session(session))
    worst = max(stalls, key=stalls.__getitem__)
    flag = "  STALLS" if stalls[worst] > STALL_SECONDS else ""
    cost = f"{1e3 * np.median(costs):6.1f} ms {np.median(sizes[1:]) / 1e3:6.1f} kB a frame"
    return f"{speed:13,.0f} steps/s {cost}, longest wait {1e3 * stalls[worst]:4.0f} ms ({worst}){flag}"


def page_figures(browser: Browser, address: str, lab_id: str) -> str:
    page = new_page(browser)
    for _ in range(2):
        began = perf_counter()
        page.goto(f"{address}/labs/{lab_id}")
        page.wait_for_selector("main.stage canvas")
        first = perf_counter() - began
    page.wait_for_selector(".katex")
    # A frame is painted only for a new step, so a slow lab is sped up to one step a frame or more.
    speed = page.evaluate("Math.max(shown.transport.speed, 70 / shown.transport.pace)")
    command(page, type="speed", speed=speed)
    command(page, type="play")
    page.evaluate("""document.addEventListener("chalknet-frame", () => {
      const stopped = shown.runs[0].status.kind != "running" && confirmed >= requested;
      for (const type of stopped ? ["reset", "play"] : []) {
        document.dispatchEvent(new CustomEvent("chalknet-command", { detail: { type } }));
      }
    })""")
    page.wait_for_timeout(300)
    frames = rates(page, 2)[0]
    page.context.close()
    return f"first picture {first:.2f} s, {frames:.1f} frames/s{'' if frames >= 55 and first < 1 else '  SHORT'}"


def main() -> None:
    chosen = os.environ.get("LABS", "").split() or list(labs())
    for lab_id in chosen:
        prepare(labs()[lab_id])
        for name, start in setups(labs()[lab_id]):
            print(f"{lab_id:<15}{name:<10}{engine_figures(start)}", flush=True)
    if "NO_PAGE" not in os.environ:
        with serve() as server, chromium() as browser:
            for lab_id in chosen:
                print(f"{lab_id:<15}{page_figures(browser, server.address, lab_id)}", flush=True)
