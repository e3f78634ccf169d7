import numpy as np
import pytest
from playwright.sync_api import expect

from scripts.browser import advance, command, open_lab, serve, settle
from tests.browser.canvas import BLUE, INK, ORANGE, STAGE, color_at, drag, pixels, point_count, press, spot, step, where
from tests.docs_examples import python_blocks


@pytest.fixture
def lab(page, server):
    open_lab(page, server.address, "perceptron")
    return page


def click(page, at, **options):
    page.mouse.click(*at, **options)
    settle(page)


def test_the_gallery_finds_a_lab_and_opens_it(page, server):
    page.goto(server.address)
    page.get_by_role("searchbox").fill("perceptron")
    page.get_by_role("heading", name="Perceptron", exact=True).click()
    expect(page.locator(STAGE)).to_be_visible()
    assert step(page) == 0


def test_clicked_points_are_drawn_and_then_separated(lab):
    press(lab, "Empty")
    expect(lab.locator(".status-line")).to_contain_text("Add points of two classes")
    right, left = spot(lab, 0.75, 0.3), spot(lab, 0.3, 0.6)
    click(lab, right)
    press(lab, "Add −1")
    click(lab, left)
    assert (color_at(lab, right), color_at(lab, left)) == (BLUE, ORANGE)
    press(lab, "Play")
    expect(lab.locator(".status-line")).to_contain_text("converged")
    (red, _, blue), (warm, _, cold) = color_at(lab, spot(lab, 0.91, 0.12)), color_at(lab, spot(lab, 0.17, 0.8))
    assert blue > red
    assert warm > cold


def test_points_are_dragged_erased_sprayed_and_brought_back(lab):
    press(lab, "Empty")
    start, end = spot(lab, 0.3, 0.3), spot(lab, 0.7, 0.6)
    click(lab, start)
    drag(lab, start, end)
    settle(lab)
    assert (point_count(lab), color_at(lab, end)) == (1, BLUE)
    click(lab, end, button="right")
    assert point_count(lab) == 0
    press(lab, "Undo")
    press(lab, "Undo")
    assert color_at(lab, start) == BLUE != color_at(lab, end)
    press(lab, "Spray")
    drag(lab, start, end)
    settle(lab)
    assert point_count(lab) > 3
    lab.keyboard.press("Control+z")
    settle(lab)
    assert point_count(lab) == 1


def test_rewinding_gives_the_same_picture_to_the_pixel(lab):
    for _ in range(3):
        press(lab, "Next mistake")
    then, picture = step(lab), pixels(lab)
    assert where(picture, INK).sum() > 1000
    advance(lab, 40)
    assert (pixels(lab) != picture).any()
    lab.get_by_role("slider", name="Step", exact=True).fill(str(then))
    settle(lab)
    assert step(lab) == then
    np.testing.assert_array_equal(pixels(lab), picture)


def test_the_card_shows_this_steps_numbers(lab):
    press(lab, "Step")
    x, y = lab.evaluate("[...shown.runs[0].picture.panels[0].marks.find((m) => m.drag == 'weights').heads.data]")
    expect(lab.locator(".step .katex-html").last).to_contain_text(f"({x:.2f},{y:.2f})".replace("-", "−"))


def test_a_bad_value_is_refused_in_words_and_the_run_goes_on(lab):
    press(lab, "XOR")
    press(lab, "Play")
    lab.get_by_role("textbox", name="Step size").fill("-5")
    lab.keyboard.press("Enter")
    expect(lab.get_by_role("alert")).to_contain_text("step_size")
    expect(lab.get_by_role("textbox", name="Step size")).to_have_value("1")
    lab.wait_for_function(f"shown.transport.step > {step(lab) + 2}")


def test_a_reload_returns_to_the_same_moment(lab):
    click(lab, spot(lab, 0.9, 0.1))
    advance(lab, 17)
    picture = pixels(lab)
    lab.reload()
    lab.wait_for_selector(STAGE)
    settle(lab)
    assert step(lab) == 17
    assert (np.abs(pixels(lab) - picture).sum(axis=2) > 30).mean() < 0.002


def test_a_point_clicked_while_the_connection_is_down_arrives_once(page, server):
    routes, online = [], [True]
    page.route_web_socket(
        "**/socket", lambda route: (routes.append(route), route.connect_to_server()) if online[0] else route.close()
    )
    page.goto(f"{server.address}/labs/perceptron")
    page.wait_for_function("window.shown")
    before, online[0] = point_count(page), False
    routes[0].close()
    expect(page.get_by_text("Connection lost")).to_be_visible()
    at = spot(page, 0.9, 0.1)
    page.mouse.click(*at)
    assert color_at(page, at) == BLUE
    online[0] = True
    page.wait_for_function(f"shown.setup.data.count == {before + 1}")
    expect(page.get_by_text("Connection lost")).to_be_hidden()


def test_everything_on_the_stage_works_by_keyboard(lab):
    command(lab, type="preset", recipe={"preset": "empty"})
    lab.keyboard.press("Tab")
    lab.locator(STAGE).focus()
    for key in (*["ArrowDown"] * 5, "Enter", *["ArrowRight"] * 5, "1", "Enter", "Shift+ArrowUp", "Shift+ArrowUp"):
        lab.keyboard.press(key)
        settle(lab)
    image = pixels(lab)
    (orange_down, orange_across), (blue_down, blue_across) = (
        np.argwhere(where(image, c)).mean(axis=0) for c in (ORANGE, BLUE)
    )
    assert (orange_across - blue_across, blue_down - orange_down) == pytest.approx((60, 24), abs=3)
    lab.keyboard.press("Delete")
    settle(lab)
    assert point_count(lab) == 1
    lab.keyboard.press("?")
    expect(lab.get_by_role("dialog", name="Keys")).to_be_visible()


def test_zooming_keeps_clicks_true(lab):
    press(lab, "Empty")
    at = spot(lab, 0.7, 0.3)
    click(lab, at)
    lab.mouse.wheel(0, -120)
    settle(lab)
    assert color_at(lab, at) == BLUE
    other = spot(lab, 0.2, 0.7)
    click(lab, other)
    assert color_at(lab, other) == BLUE
    press(lab, "Reset view")
    assert color_at(lab, other) != BLUE


def test_an_experiment_asks_first_and_answers_after(lab):
    press(lab, "Next experiment")
    expect(lab.locator(".experiment")).to_contain_text("hundred times as long?")
    press(lab, "Run it")
    command(lab, type="speed", speed=None)
    expect(lab.locator(".experiment")).to_contain_text("only scales w")


def test_a_finger_adds_a_point_on_a_phone(new_page, server):
    phone = new_page(390, 844, has_touch=True, is_mobile=True)
    open_lab(phone, server.address, "perceptron")
    before = point_count(phone)
    phone.touchscreen.tap(*spot(phone, 0.88, 0.1))
    settle(phone)
    assert point_count(phone) == before + 1
    assert phone.evaluate("document.documentElement.scrollWidth") == 390


def test_a_som_unfolds_over_points_just_clicked(page, server):
    open_lab(page, server.address, "som")
    press(page, "Clear all points")
    for angle in np.linspace(0, 2 * np.pi, 16, endpoint=False):
        page.mouse.click(*spot(page, 0.52 + 0.28 * np.cos(angle), 0.48 + 0.36 * np.sin(angle)))
    settle(page)
    lattice = "[...shown.runs[0].picture.panels[0].marks.findLast((m) => m.kind == 'lattice').nodes.data]"

    def usual_edge():
        return np.median(np.linalg.norm(np.diff(np.reshape(page.evaluate(lattice), (-1, 2)), axis=0), axis=1))

    crumpled, picture = usual_edge(), pixels(page)
    press(page, "Play")
    command(page, type="speed", speed=None)
    page.wait_for_function("shown.transport.step > 5000")
    press(page, "Pause")
    assert point_count(page) == 16
    assert usual_edge() < crumpled / 3
    assert np.std(page.evaluate(lattice)) > 0.8
    assert (np.abs(pixels(page) - picture).sum(axis=2) > 60).mean() > 0.02


def test_the_documented_lab_loads_from_its_file_and_learns(page, tmp_path):
    (example,) = python_blocks("writing-a-lab.md")
    assert len(example.splitlines()) < 60
    (tmp_path / "means.py").write_text(example, encoding="utf-8")
    with serve("--lab-file", str(tmp_path / "means.py")) as own:
        page.goto(own.address)
        page.get_by_role("heading", name="Running mean").click()
        page.wait_for_selector(STAGE)
        settle(page)
        far = float(page.locator(".readouts dd").inner_text())
        advance(page, 100)
        expect(page.locator(".readouts dd")).not_to_have_text(str(far))
        assert float(page.locator(".readouts dd").inner_text()) < far / 3
