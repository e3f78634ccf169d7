"""Makes the gallery's thumbnails and the README's animation from the real page.

python -m scripts.pictures [LAB... | readme]
"""

import io
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Browser, Page

from chalknet.labs.catalog import labs
from scripts.browser import advance, chromium, new_page, open_lab, serve, settle

ROOT = Path(__file__).parents[1]
THUMBNAIL = (420, 280)
SECONDS_IN = 9

_ONLY_THE_STAGE = """
.row.stage .panel:first-child .canvas-box { position: fixed; z-index: 9; top: 0; left: 0; background: var(--paper);
  width: 594px; height: 396px; font-size: 15px }
"""
_PLOT = {"x": 0, "y": 0, "width": 594, "height": 396}


def _shot(page: Page, **options: object) -> Image.Image:
    return Image.open(io.BytesIO(page.screenshot(**options))).convert("RGB")  # type: ignore[arg-type]


def _steps_after(lab_id: str, seconds: float) -> int:
    """Where one press of Play has got to."""
    lab, due = labs()[lab_id].start(), 0.0
    for _ in range(round(20 * seconds)):
        due += lab.speed * lab.pace() / 20
        lab.learner.advance(int(due) - lab.step)
    return lab.step


def thumbnails(browser: Browser, address: str, lab_id: str) -> None:
    page = new_page(browser)
    open_lab(page, address, f"{lab_id}?bare")
    advance(page, _steps_after(lab_id, SECONDS_IN))
    page.add_style_tag(content=_ONLY_THE_STAGE)
    for suffix in ("", "-dark"):
        settle(page)
        settle(page)
        picture = _shot(page, clip=_PLOT).resize(THUMBNAIL, Image.Resampling.LANCZOS)
        picture.save(ROOT / "static" / "thumbnails" / f"{lab_id}{suffix}.webp", quality=78)
        page.keyboard.press("d")
    page.context.close()


def readme_animation(browser: Browser, address: str) -> None:
    page = new_page(browser, 1280, 760)
    open_lab(page, address, "som")
    page.wait_for_selector(".katex")
    frames, reached = [], 0
    for step in np.unique(np.geomspace(1, _steps_after("som", 14), 48).round()).astype(int).tolist():
        advance(page, step - reached)
        page.wait_for_timeout(250)
        frames.append(_shot(page).resize((960, 570), Image.Resampling.LANCZOS))
        reached = step
    palette = frames[-1].quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=2)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    durations = [700, *[140] * (len(rest) - 1), 1800]
    first.save(ROOT / "docs" / "som.gif", save_all=True, append_images=rest, duration=durations, loop=0)


def main() -> None:
    with serve() as server, chromium() as browser:
        for name in sys.argv[1:] or [*labs(), "readme"]:
            if name == "readme":
                readme_animation(browser, server.address)
            else:
                thumbnails(browser, server.address, name)


if __name__ == "__main__":
    main()
