import html
import io
import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from scripts.browser import advance, command, open_lab, serve, settle
from tests.browser.canvas import BLUE, STAGE, pixels, point_count, press, spot, step, where


@pytest.fixture
def lab(page, server):
    open_lab(page, server.address, "perceptron")
    page.mouse.click(*spot(page, 0.9, 0.1))
    advance(page, 12)
    return page


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("button", name=name, exact=True).click()
    return download.value.path().read_bytes()


def link(page):
    box = page.get_by_role("textbox", name="Link")
    expect(box).to_have_value(re.compile("#scene="))
    return box.input_value()


def test_a_link_restores_the_moment_on_another_server(lab, server, new_page):
    press(lab, "Share")
    visitor = new_page()
    with serve() as other:
        visitor.goto(link(lab).replace(server.address, other.address))
        visitor.wait_for_function("window.shown?.transport.step == 12")
        settle(visitor)
        assert point_count(visitor) == point_count(lab)
        assert (np.abs(pixels(visitor) - pixels(lab)).sum(axis=2) > 30).mean() < 0.002


def test_an_embedded_lab_hides_and_locks_what_its_link_says(lab, server, new_page):
    press(lab, "Share")
    lab.get_by_text("Hide, lock or embed").click()
    lab.get_by_role("group", name="Hide").get_by_role("button", name="card").click()
    lab.get_by_role("group", name="Lock").get_by_role("button", name="step size").click()
    lab.get_by_label("As an iframe").check()
    course, tag = new_page(1000, 1400), link(lab)
    course.goto(f"{server.address}/healthz")
    course.set_content(tag + tag)
    first, second = (course.frame_locator("iframe").nth(index) for index in range(2))
    for frame in (first, second):
        expect(frame.get_by_test_id("step")).to_have_text("12", timeout=30_000)
    expect(first.get_by_role("textbox", name="Step size")).to_be_disabled()
    expect(first.locator(".explanation")).to_have_count(0)
    first.get_by_role("button", name="Step", exact=True).click()
    expect(first.get_by_test_id("step")).to_have_text("13")
    expect(second.get_by_test_id("step")).to_have_text("12")
    assert "embed&hide=card&lock=step_size" in html.unescape(tag)


def test_a_scene_file_opens_and_a_damaged_or_newer_one_leaves_the_work_alone(lab):
    press(lab, "Share")
    scene = downloaded(lab, "Save scene")
    press(lab, "Close")
    advance(lab, 5)

    def open_file(content):
        with lab.expect_file_chooser() as chooser:
            press(lab, "Open, drop or paste a file")
        chooser.value.set_files({"name": "scene.json", "mimeType": "application/json", "buffer": content})

    for content, cause in (
        (scene[:500], "damaged"),
        (json.dumps(json.loads(scene) | {"version": 2}).encode(), "newer"),
    ):
        open_file(content)
        expect(lab.get_by_role("alert")).to_contain_text(cause)
        assert step(lab) == 17
    open_file(scene)
    expect(lab.get_by_test_id("step")).to_have_text("12")


def test_pictures_tables_and_a_script_come_out(lab):
    press(lab, "Share")
    svg = ElementTree.fromstring(downloaded(lab, "stage as SVG"))
    blue = [
        path
        for path in svg.iter("{http://www.w3.org/2000/svg}path")
        if path.get("fill") == "#1f6fcb" and path.get("stroke")
    ]
    assert len(blue) == 16
    png = Image.open(io.BytesIO(downloaded(lab, "stage as PNG"))).convert("RGB")
    assert png.width == 3000
    assert where(np.asarray(png).astype(int), BLUE).mean() == pytest.approx(where(pixels(lab), BLUE).mean(), rel=0.3)
    assert Image.open(io.BytesIO(downloaded(lab, "GIF"))).n_frames == 13
    assert step(lab) == 12
    assert len(downloaded(lab, "Data").splitlines()) == 32
    assert downloaded(lab, "Curves").splitlines()[-1].startswith(b"12,")
    assert b"lab.learner.advance(12)" in downloaded(lab, "Python script")


def test_runs_sit_side_by_side_under_one_transport(lab):
    press(lab, "Compare")
    lab.get_by_label("Lab to compare with").select_option("mlp")
    press(lab, "Add a run")
    expect(lab.locator(STAGE)).to_have_count(2)
    lab.mouse.click(*spot(lab, 0.5, 0.1))
    advance(lab, 60)
    counts = "shown.runs.map((run) => run.picture.panels[0].marks.find((m) => m.drag == 'data').xy.shape[0])"
    assert lab.evaluate(counts) == [32, 32]
    press(lab, "time")
    assert "milliseconds" in lab.evaluate("shown.overlay.x.name")
    lab.get_by_role("button", name="Close B").click()
    expect(lab.locator(STAGE)).to_have_count(1)


def test_a_click_opens_one_of_twenty_seeds(lab):
    command(lab, type="set", values={"order": "random"})
    press(lab, "Compare")
    press(lab, "Try 20 seeds")
    lab.wait_for_function("shown.sweep?.done")
    settle(lab)
    results = "[data-panel=results] canvas"
    dots = np.argwhere(where(pixels(lab, results), BLUE))
    down, across = dots[dots[:, 1].argmax()]
    lab.locator(results).click(position={"x": int(across) - 4, "y": int(down)})
    lab.wait_for_function("shown.setup.seed == 19")
    expect(lab.get_by_role("dialog")).to_have_count(0)
