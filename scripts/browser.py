"""A real server and a real Chromium, for tests, benchmarks and pictures. Run it to get a Chromium."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

CLASS_HOST = "class.test"
"""A name for loopback that the browser does not trust, as a phone would not trust the lecturer's address."""

_WATCH_FRAMES = """
document.addEventListener("chalknet-frame", ({ detail }) => {
  window.frames_painted = (window.frames_painted ?? 0) + 1;
  window.shown = detail.screen;
  window.confirmed = detail.confirmed;
});
const post = WebSocket.prototype.send;
WebSocket.prototype.send = function (text) {
  window.requested = JSON.parse(text).number ?? window.requested;
  post.call(this, text);
};
"""


@dataclass(frozen=True)
class Server:
    address: str
    process: subprocess.Popen[str]


@contextmanager
def serve(*arguments: str, home: Path | None = None, env: Mapping[str, str] | None = None) -> Iterator[Server]:
    """On a free port, with a fresh home unless one is given. It shares the caller's compiled kernels."""
    from chalknet.home import cache_folder

    with tempfile.TemporaryDirectory() as scratch:
        own = {"CHALKNET_HOME": str(home or scratch), "CHALKNET_CACHE": str(cache_folder()), "CHALKNET_WARM": "0"}
        command = [sys.executable, "-m", "chalknet", "--no-browser", "--port", "0", *arguments]
        environment = {**os.environ, **own, **(env or {})}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
            try:
                assert process.stdout
                address = next(found[0] for line in process.stdout if (found := re.search(r"http://[\d.:]+", line)))
                urllib.request.urlopen(f"{address}/healthz", timeout=120).close()
                yield Server(address, process)
            finally:
                process.terminate()


def installed_chromium() -> str | None:
    return next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@contextmanager
def chromium() -> Iterator[Browser]:
    flags = [f"--host-resolver-rules=MAP {CLASS_HOST} 127.0.0.1", "--disable-gpu", "--disable-quic"]
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=installed_chromium(), args=flags) as browser,
    ):
        yield browser


def new_page(browser: Browser, width: int = 1440, height: int = 900, **options: Any) -> Page:
    """In the page, `shown` is the latest screen and `frames_painted` counts them."""
    context = browser.new_context(viewport={"width": width, "height": height}, bypass_csp=True, **options)
    context.add_init_script(_WATCH_FRAMES)
    context.set_default_timeout(60_000)
    return context.new_page()


def open_lab(page: Page, address: str, lab: str) -> None:
    page.goto(f"{address}/labs/{lab}")
    page.wait_for_selector("main.stage canvas")
    settle(page)


def settle(page: Page) -> None:
    """Waits until the page shows the result of all that it has asked for."""
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    page.wait_for_function("window.shown && confirmed >= requested && !shown.transport.hurrying")


def command(page: Page, **fields: Any) -> None:
    """Sends a command as the page's own controls would."""
    page.evaluate("(detail) => document.dispatchEvent(new CustomEvent('chalknet-command', { detail }))", fields)
    settle(page)


def advance(page: Page, steps: int) -> None:
    command(page, type="advance", steps=steps)


def _install() -> None:
    if shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-y", "-qq", "chromium"], check=True)
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__" and not installed_chromium():
    _install()
