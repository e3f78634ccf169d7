"""Screenshots of labs, mid-run, from the real page.

    python -m scripts.screenshot FOLDER SHOT...

A shot is a lab's id and any of these, joined by slashes:
    steps=N  preset=ID  experiment=INDEX  size=1024x768  phone  dark  slow=SECONDS  PARAMETER=VALUE
as in `som/preset=ring/steps=400/rows=10`; a list is `8,8` or `8,`.
An experiment runs to its end unless steps are given.
`slow` takes one more step in slow motion, and shoots that long into it. `gallery` is the home page.
"""

import json
import sys
from pathlib import Path

from playwright.sync_api import Browser

from scripts.browser import advance, chromium, command, new_page, open_lab, serve


def _typed(value: str) -> object:
    try:
        return json.loads(f"[{value.rstrip(',')}]" if "," in value else value)
    except ValueError:
        return value.rstrip(",").split(",") if "," in value else value


def shoot(browser: Browser, address: str, shot: str, file: Path) -> None:
    lab, *parts = shot.split("/")
    options = {name: value for name, _, value in (part.partition("=") for part in parts)}
    phone = options.pop("phone", None) is not None
    width, height = map(int, options.pop("size", "390x844" if phone else "1440x900").split("x"))
    page = new_page(browser, width, height, has_touch=phone)
    page.on("pageerror", lambda error: print(f"{shot}: {error}"))
    if options.pop("dark", None) is not None:
        page.add_init_script("localStorage.setItem('chalknet-theme', 'dark')")
    if lab == "gallery":
        page.goto(address, wait_until="networkidle")
    else:
        open_lab(page, address, lab)
        steps, slow = int(options.pop("steps", -1)), float(options.pop("slow", 0))
        if experiment := options.pop("experiment", None):
            command(page, type="experiment", index=int(experiment))
            steps = steps if steps >= 0 else page.evaluate(f"shown.lab.experiments[{experiment}].steps")
        if preset := options.pop("preset", None):
            command(page, type="preset", recipe={"preset": preset})
        command(page, type="set", values={name: _typed(value) for name, value in options.items()})
        advance(page, steps if steps >= 0 else page.evaluate("Math.round(4 * shown.transport.speed)"))
        page.wait_for_function("!document.querySelector('.formula > span:empty') && document.fonts.status == 'loaded'")
        if slow:
            command(page, type="step")
        page.wait_for_timeout(1000 * slow or 250)
    for problem in page.locator(".katex-error, .notice.error").all_inner_texts():
        print(f"{shot}: {problem}")
    page.screenshot(path=file, full_page=phone or lab == "gallery")
    page.context.close()
    print(file)


def main() -> None:
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    with serve() as server, chromium() as browser:
        for shot in sys.argv[2:]:
            shoot(browser, server.address, shot, Path(sys.argv[1]) / f"{shot.replace('/', '_')}.png")


if __name__ == "__main__":
    main()
