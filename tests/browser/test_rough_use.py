"""The page under a hurried lecturer, with awkward data, on awkward screens."""

from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from scripts.browser import advance, command, open_lab, settle
from tests.browser.canvas import STAGE, point_count, press, spot

LABELS = ["<img src=x onerror=boom()>", *(f"A very long name for class number {index}" for index in range(9))]
COLUMN = "</text><b>width of a thing with a name far too long for any axis, as measured at noon in the shade"


@pytest.fixture
def lab(page, server):
    open_lab(page, server.address, "perceptron")
    return page


def open_awkward_table(page):
    rows = [f"{index % 10 + index / 100};{index % 10 * 3 % 7 + 0.5};{LABELS[index % 10]}" for index in range(50)]
    page.evaluate(
        """(text) => {
          const clipboardData = new DataTransfer();
          clipboardData.setData("text/plain", text);
          document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
        }""",
        "\n".join([f"{COLUMN};height;kind", *rows]),
    )
    page.click("dialog button.primary")
    page.wait_for_function("shown.setup.data.count == 50")
    settle(page)


def test_a_mistyped_address_leads_to_the_nearest_labs(lab, server):
    lab.goto(f"{server.address}/labs/percep")
    expect(lab.get_by_role("searchbox")).to_have_value("percep")
    expect(lab.get_by_role("heading", name="Perceptron", exact=True)).to_be_visible()


def test_edits_made_flat_out_and_while_scrubbing_all_land_and_undo(lab):
    press(lab, "XOR")
    count = point_count(lab)
    command(lab, type="speed", speed=None)
    press(lab, "Play")
    for index in range(6):
        lab.mouse.click(*spot(lab, 0.2 + index / 10, 0.15))
    press(lab, "Pause")
    assert point_count(lab) == count + 6
    lab.get_by_role("slider", name="Step", exact=True).fill("0")
    lab.mouse.click(*spot(lab, 0.5, 0.85))
    settle(lab)
    assert (point_count(lab), lab.evaluate("shown.transport.horizon")) == (count + 1, 0)
    lab.keyboard.press("Control+z")
    command(lab, type="seek", step=2**50)
    assert point_count(lab) == count + 6
    lab.locator("body").dispatch_event("keydown", {"key": "z", "metaKey": True, "shiftKey": True})
    settle(lab)
    assert point_count(lab) == count + 1


def test_the_shading_fills_the_stage_of_the_next_lab_too(page, server):
    open_lab(page, server.address, "svm")
    page.mouse.click(*spot(page, 0.5, 0.15))
    settle(page)
    for lab_id in ("rbf", "svm", "perceptron"):
        command(page, type="lab", lab=lab_id)
        settle(page)
        assert page.evaluate("shown.window"), lab_id


def test_space_plays_after_a_menu_was_used_with_the_pointer(lab):
    menu = lab.get_by_label("Lab", exact=True)
    menu.dispatch_event("pointerdown")
    menu.focus()
    menu.select_option("mlp")
    settle(lab)
    lab.keyboard.press("Space")
    lab.wait_for_function("shown.transport.playing", timeout=10_000)


def test_a_setting_for_classes_is_not_offered_for_regression(page, server):
    open_lab(page, server.address, "mlp")
    expect(page.get_by_text("Class loss")).to_have_count(1)
    command(page, type="preset", recipe={"preset": "wave"})
    expect(page.get_by_text("Class loss")).to_have_count(0)


def test_a_labs_own_chosen_tool_shows_as_pressed(page, server):
    open_lab(page, server.address, "gridworld")
    press(page, "Pit")
    expect(page.get_by_role("toolbar").get_by_role("button", pressed=True)).to_have_text("Pit")


def test_awkward_names_stay_text_and_fit_a_phone(new_page, server):
    phone = new_page(390, 800, has_touch=True)
    open_lab(phone, server.address, "perceptron")
    open_awkward_table(phone)
    advance(phone, 20)
    assert phone.evaluate("document.documentElement.scrollWidth") == 390
    assert phone.get_by_role("toolbar").bounding_box()["height"] < 45
    press(phone, f"Add {LABELS[0]}")
    expect(phone.get_by_role("toolbar")).to_contain_text(LABELS[0])
    press(phone, "Share")
    with phone.expect_download() as download:
        phone.get_by_role("button", name="stage as SVG").click()
    svg = ElementTree.parse(download.value.path())
    (name,) = [text for text in svg.findall(".//{*}text") if text.text.startswith(COLUMN[:20])]
    assert name.text.endswith("…")
    assert float(name.get("font-size")) >= 9


def test_a_pinch_zooms_and_adds_nothing(new_page, server):
    phone = new_page(390, 800, has_touch=True, device_scale_factor=3)
    open_lab(phone, server.address, "perceptron")
    assert phone.locator(STAGE).evaluate("(c) => c.width / c.clientWidth") == pytest.approx(3, rel=0.01)
    count, span = point_count(phone), "shown.window[1] - shown.window[0]"
    before, (x, y), touch = phone.evaluate(span), spot(phone, 0.55, 0.2), phone.context.new_cdp_session(phone)
    for kind, gap in (("touchStart", 30), ("touchMove", 45), ("touchMove", 60), ("touchEnd", 0)):
        fingers = [{"x": x + side * gap, "y": y} for side in (-1, 1) if gap]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    phone.wait_for_function(f"Math.abs({span} - {before / 2}) < 0.1")
    assert point_count(phone) == count
