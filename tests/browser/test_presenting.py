import csv
import io
import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from chalknet.cli import chalknet
from scripts.browser import CLASS_HOST, advance, command, open_lab, serve, settle

LESSON = Path(__file__).parents[1] / "fixtures" / "version-1.lesson.json"
OVERFLOWING = """[...document.querySelectorAll("html, .lab, .lab > *, .words")]
  .filter((part) => part.scrollWidth > part.clientWidth + 1 || part.scrollHeight > part.clientHeight + 1)
  .map((part) => part.className)"""

expect.set_options(timeout=30_000)


def click(page, *keys):
    """Presses a clicker's keys, and returns the item and the beat that they lead to."""
    for key in keys:
        page.keyboard.press(key)
    strip = page.wait_for_selector(".lesson[aria-busy=false]")
    return page.locator(".lesson h2").inner_text(), strip.get_attribute("data-beat")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def words(page):
    return page.locator(".lesson .passage:visible")


def drop(page, name, text):
    files = page.evaluate_handle(
        "([name, text]) => { const data = new DataTransfer(); data.items.add(new File([text], name)); return data; }",
        [name, text],
    )
    page.dispatch_event("body", "drop", {"dataTransfer": files})


def test_a_lesson_is_walked_with_a_clicker(page, server):
    open_lab(page, server.address, "perceptron")
    drop(page, "week.json", LESSON.read_text(encoding="utf-8"))
    press(page, "Teach from the start")
    assert click(page) == ("Two points", "setup")
    page.wait_for_function("document.fullscreenElement && shown.setup.data.count == 2")
    expect(words(page)).to_have_text("One point of each class.")
    assert click(page, "PageDown") == ("Two points", "prediction")
    expect(words(page)).to_have_text("How many updates will it take?")
    expect(page.locator(".readouts dl")).to_be_hidden()

    page.keyboard.press("c")
    page.get_by_role("slider", name="Step size slider").click()
    page.wait_for_function("shown.setup.values.step_size != 1")
    touched = page.evaluate("shown.setup.values.step_size")
    assert click(page, "PageDown") == ("Two points", "run")
    page.wait_for_function("shown.runs[0].status.kind == 'converged'")
    assert page.evaluate("shown.setup.values.step_size") == touched
    assert click(page, "PageDown") == ("Two points", "explanation")
    expect(page.locator(".lesson li.right")).to_have_text("✓ One")

    for key in ("b", "."):
        page.keyboard.press(key)
        assert page.locator("dialog.blank").bounding_box() == {"x": 0, "y": 0, "width": 1440, "height": 900}
        assert click(page, "PageDown") == ("Two points", "explanation")
        expect(page.locator("dialog.blank")).to_have_count(0)

    assert click(page, *["PageDown"] * 4) == ("XOR", "explanation")
    page.wait_for_function("shown.transport.step == 40 && shown.setup.data.count > 2")
    page.evaluate("window.sameVisit = true")
    page.keyboard.press("Escape")
    page.wait_for_selector("html:not(.presenting)")
    assert click(page, "F5") == ("XOR", "explanation")
    page.wait_for_function("window.sameVisit && document.fullscreenElement")

    page.reload()
    assert click(page) == ("XOR", "explanation")
    page.wait_for_selector("html.presenting")
    assert page.evaluate("shown.transport.step") == 40
    assert click(page, "PageUp", "PageUp") == ("XOR", "prediction")
    page.wait_for_function("shown.transport.step == 0")

    page.keyboard.press("l")
    page.mouse.move(400, 500)
    light = page.locator(".spotlight").bounding_box()
    assert (light["x"] + light["width"] / 2, light["y"] + light["height"] / 2) == pytest.approx((400, 500), abs=1)


def test_a_class_votes_on_a_lessons_question(new_page):
    page, phone = new_page(1024, 768), new_page(390, 844, has_touch=True)
    with serve("--share", "--host-name", CLASS_HOST) as server:
        address = server.address.replace("127.0.0.1", CLASS_HOST)
        open_lab(page, address, "perceptron")
        drop(page, "week.json", LESSON.read_text(encoding="utf-8"))
        press(page, "Teach from the start")
        press(page, "Invite class")
        phone.goto(f"{address}/join")
        phone.get_by_label("The code on the screen").fill(page.locator(".poster .code").inner_text())
        phone.get_by_role("button", name="Join").tap()
        assert click(page, "PageDown") == ("Two points", "setup")
        expect(page.locator(".poster")).to_have_count(0)

        click(page, "PageDown")
        phone.get_by_role("button", name="B Two").tap()
        expect(page.get_by_text("1 of 1 answered")).to_be_visible()
        for key in ("PageDown", "PageUp", "PageDown"):
            click(page, key)
        expect(page.locator(".lesson output")).to_have_text(["", ""])
        click(page, "PageDown")
        expect(page.locator(".lesson output")).to_have_text(["0", "1"])
        expect(phone.locator(".tally output")).to_have_text(["0", "1"])
        assert page.evaluate(OVERFLOWING) == []

        assert click(page, "PageDown", "PageDown") == ("XOR", "prediction")
        expect(phone.get_by_text("Draw it on the picture")).to_be_visible()


@pytest.mark.parametrize("size", [(1024, 768), (1920, 1080)])
def test_the_gallery_opens_a_lesson_that_fits_the_projector(new_page, server, size):
    page = new_page(*size)
    page.goto(server.address)
    page.get_by_role("link", name="Teach the lesson: Linear units").click()
    assert click(page) == ("Wiener solution", "setup")
    assert "lesson=" not in page.url
    assert click(page, "PageUp")[1] == "explanation"
    expect(page.locator(".lesson .where")).to_contain_text("Neurons")
    assert click(page, "PageDown") == ("Wiener solution", "setup")
    for lab in ("lms", "perceptron"):
        command(page, type="lab", lab=lab)
        for _ in range(2):
            page.keyboard.press("c")
            settle(page)
            assert page.evaluate(OVERFLOWING) == []
    stage = page.locator("main.stage canvas").first
    assert stage.bounding_box()["height"] > 0.6 * size[1]
    assert stage.evaluate("(canvas) => parseFloat(getComputedStyle(canvas).fontSize)") >= 24


def test_a_teacher_makes_saves_and_opens_a_lesson(page, server):
    open_lab(page, server.address, "perceptron")
    press(page, "Lessons")
    press(page, "New lesson")
    page.get_by_label("Lesson title").fill("Week <b>2</b>")
    press(page, "Add the current scene")
    page.get_by_label("Scene title").fill("Wide")
    page.get_by_label("Caption").press_sequentially("b. <i>p</i>")
    page.get_by_label("Question").fill("Does it stop?")
    page.get_by_label("Choices").press_sequentially("Yes\n\nNo\n")
    page.get_by_label("Right answer").select_option(label="No")
    press(page, "Close")
    command(page, type="experiment", index=2)
    advance(page, 12)
    press(page, "Lessons")
    press(page, "Edit Week <b>2</b>")
    press(page, "Add the current scene")
    press(page, "Move up")
    press(page, "Remove this scene")
    press(page, "Put it back")
    scenes = page.get_by_role("list", name="Scenes").get_by_role("listitem")
    expect(scenes).to_have_text(["1. XOR", "2. Wide"])

    page.reload()
    press(page, "Lessons")
    press(page, "Edit Week <b>2</b>")
    with page.expect_download() as saving:
        press(page, "Save as a file")
    text = Path(saving.value.path()).read_text(encoding="utf-8")
    first, second = json.loads(text)["items"]
    assert (first["start"], first["stop"], second["choices"], second["correct"]) == (12, 400, ["Yes", "No"], 1)

    for bad, message in ((text[:900], "damaged"), (json.dumps({**json.loads(text), "version": 2}), "newer chalknet")):
        drop(page, "bad.json", bad)
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(scenes).to_have_text(["1. XOR", "2. Wide"])

    press(page, "All lessons")
    press(page, "Delete")
    press(page, "Delete for good")
    with page.expect_file_chooser() as choosing:
        press(page, "Open a lesson file")
    choosing.value.set_files(saving.value.path())
    press(page, "Teach from here")
    assert click(page) == ("Wide", "setup")
    expect(words(page)).to_have_text("b. <i>p</i>")
    assert click(page, *["PageUp"] * 4) == ("XOR", "setup")
    page.wait_for_function("shown.transport.step == 12")


def test_homework_goes_from_a_link_to_a_table_of_results(new_page, server, tmp_path):
    teacher = new_page()
    open_lab(teacher, server.address, "perceptron")
    command(teacher, type="set", values={"order": "random"})
    press(teacher, "Lessons")
    press(teacher, "Set homework")
    teacher.get_by_label("Task").fill("Run it & count.")
    link = teacher.get_by_label("Homework link").input_value()

    for name, size in (("Ada", ()), ("Bob", (390, 844))):
        student = new_page(*size)
        student.goto(link)
        student.get_by_label("Your name").fill(name)
        student.keyboard.press("Enter")
        student.wait_for_function("shown.setup.seed != 0")
        advance(student, 25)
        student.reload()
        expect(student.locator(".homework")).to_contain_text("Run it & count.")
        with student.expect_download() as saving:
            press(student, "Hand in")
        saving.value.save_as(tmp_path / saving.value.suggested_filename)

    press(student, "New seed")
    press(student, "This is not your seed: go back to it")
    expect(student.locator(".homework .role-alert")).to_have_count(0)

    rows = list(csv.DictReader(io.StringIO(CliRunner().invoke(chalknet, ["check", str(tmp_path)]).stdout)))
    assert [[row[name] for name in ("student", "result", "own_seed", "step")] for row in rows] == [
        ["Ada", "agrees", "yes", "25"],
        ["Bob", "agrees", "yes", "25"],
    ]
    assert rows[0]["seed"] != rows[1]["seed"]
