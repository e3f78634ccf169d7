"""Reads and points at the stage's canvas as a person would: by where things are, and their colors."""

import base64
import io

import numpy as np
from PIL import Image

from scripts.browser import settle

STAGE = "[data-panel=stage] canvas"
ORANGE, BLUE, INK, PURPLE = (0xDD, 0x72, 0x08), (0x1F, 0x6F, 0xCB), (0x1B, 0x22, 0x30), (0x7B, 0x35, 0xC9)


def spot(page, across, down):
    """The page's pixel at these shares of the stage."""
    box = page.locator(STAGE).first.bounding_box()
    return round(box["x"] + across * box["width"]), round(box["y"] + down * box["height"])


def pixels(page, selector=STAGE):
    """The canvas's own pixels, over white."""
    address = page.locator(selector).first.evaluate("(canvas) => canvas.toDataURL()")
    image = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2]))).convert("RGBA")
    return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size, "white"), image))[..., :3].astype(int)


def color_at(page, at):
    box = page.locator(STAGE).first.bounding_box()
    return tuple(pixels(page)[round(at[1] - box["y"]), round(at[0] - box["x"])])


def where(image, color):
    return np.abs(image - color).sum(axis=2) < 30


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=6)
    page.mouse.up()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()
    settle(page)


def step(page):
    return int(page.get_by_test_id("step").inner_text().replace(",", ""))


def point_count(page):
    return page.evaluate("shown.setup.data.count")
