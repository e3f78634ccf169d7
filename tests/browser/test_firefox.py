"""The main path in stock Firefox, which Playwright cannot drive, over WebDriver BiDi."""

import itertools
import json
import re
import shutil
import subprocess

import pytest
from websockets.sync.client import connect

FIREFOX = shutil.which("firefox") or shutil.which("firefox-esr")


class Tab:
    def __init__(self, socket):
        self.socket, self.numbers = socket, itertools.count()
        self.call("session.new", capabilities={})
        self.context = self.call("browsingContext.create", type="tab")["context"]
        self.call("browsingContext.setViewport", context=self.context, viewport={"width": 1280, "height": 800})

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.numbers), "method": method, "params": params}))
        reply = json.loads(self.socket.recv(timeout=90))
        assert reply["type"] == "success", reply
        return reply["result"]

    def until(self, expression):
        script = f"""(async () => {{
          const $ = (selector) => document.querySelector(selector);
          for (;;) {{
            const value = {expression};
            if (value) return JSON.stringify(value);
            await new Promise((done) => setTimeout(done, 50));
          }}
        }})()"""
        answer = self.call("script.evaluate", expression=script, target={"context": self.context}, awaitPromise=True)
        return json.loads(answer["result"]["value"])

    def click(self, selector, across=0.5, down=0.5):
        box = self.until(f"$('{selector}')?.getBoundingClientRect()")
        x, y = round(box["x"] + across * box["width"]), round(box["y"] + down * box["height"])
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        mouse = {"type": "pointer", "id": "mouse", "actions": [{"type": "pointerMove", "x": x, "y": y}, *presses]}
        self.call("input.performActions", context=self.context, actions=[mouse])


@pytest.fixture
def tab(tmp_path):
    if not FIREFOX:
        pytest.skip("Firefox is not on the PATH")
    command = [FIREFOX, "--headless", "--profile", tmp_path, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as firefox:
        try:
            address = next(found[0] for line in firefox.stderr if (found := re.search(r"ws://\S+", line)))
            with connect(f"{address}/session", max_size=None, proxy=None) as socket:
                yield Tab(socket)
        finally:
            firefox.terminate()


def test_clicked_points_are_learned_drawn_and_rewound(tab, server):
    stage = "[data-panel=stage] canvas"
    tab.call("browsingContext.navigate", context=tab.context, url=f"{server.address}/labs/perceptron", wait="complete")
    tab.click('[aria-label="Empty"]')
    tab.until("$('.status.waiting') && true")
    tab.click(stage, 0.8, 0.3)
    tab.click('[aria-label="Add −1"]')
    tab.click(stage, 0.3, 0.7)
    tab.click('[aria-label="Play"]')
    tab.until("$('.status.converged') && $('.katex') && true")
    pixel = "((c) => [...c.getContext('2d').getImageData({} * c.width, {} * c.height, 1, 1).data])($('" + stage + "'))"
    (red, _, blue, _), (warm, _, cold, _) = tab.until(pixel.format(0.91, 0.13)), tab.until(pixel.format(0.18, 0.82))
    assert blue > red
    assert warm > cold
    step = int(tab.until("$('[data-testid=step]').textContent"))
    tab.click('[aria-label="Back"]')
    assert tab.until(f"$('[data-testid=step]').textContent == {step - 1}")
