from importlib.resources import files
from pathlib import Path

import pytest
from playwright.sync_api import expect

from scripts.browser import command, open_lab

PENGUINS = str(files("chalknet.data") / "sets" / "penguins.csv")
AXE = Path(__file__).parents[2] / "static/node_modules/axe-core/axe.min.js"


@pytest.fixture
def dialog(page, server):
    open_lab(page, server.address, "perceptron")
    return page.get_by_role("dialog")


def paste(page, text):
    page.evaluate(
        """(text) => {
          const clipboardData = new DataTransfer();
          clipboardData.setData("text/plain", text);
          document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
        }""",
        text,
    )


def drop(page, name, text):
    page.evaluate(
        """([name, text]) => {
          const dataTransfer = new DataTransfer();
          dataTransfer.items.add(new File([text], name));
          document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        [name, text],
    )


def use(page, dialog):
    dialog.get_by_role("button", name="Use this data").click()
    expect(dialog).to_be_hidden()
    page.wait_for_function("shown.setup.data.recipe === null")
    return page.evaluate("shown.setup.data")


def test_a_chosen_file_is_previewed_changed_used_and_undone(page, dialog):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Open, drop or paste").click()
    chooser.value.set_files(PENGUINS)
    expect(dialog.get_by_label("Use of species")).to_have_value("target")
    expect(dialog).to_contain_text("342 points, 5 features")
    page.add_script_tag(path=AXE)
    assert page.evaluate("axe.run('dialog').then(({ violations }) => violations.map(({ id }) => id))") == []
    dialog.get_by_label("Use of year").select_option("ignored")
    dialog.get_by_label("Use of sex").select_option("target")
    expect(dialog).to_contain_text("Skipped 11 rows")
    data = use(page, dialog)
    assert (data["count"], len(data["features"]), data["brushes"]) == (333, 4, ["female", "male"])
    expect(page.locator("main.stage")).to_contain_text("Skipped 11 rows")
    command(page, type="undo")
    assert page.evaluate("shown.setup.data.recipe.preset") == "narrow"


def test_pasted_cells_that_are_ambiguous_wait_for_an_answer_and_stay_text(page, dialog):
    paste(page, "<b>x</b>\tkind\n1,234\t<img src=x>\n5\tb\nabout 6\tb\n")
    expect(dialog).to_contain_text("Row 2, column “<b>x</b>”: “1,234” could be 1.234 or 1234")
    expect(dialog.get_by_role("button", name="Use this data")).to_be_disabled()
    dialog.get_by_label("Decimal mark").select_option("comma")
    expect(dialog).to_contain_text("“about 6” is not a number")
    dialog.get_by_label("Skip unreadable rows").check()
    expect(dialog).to_contain_text("2 points, 1 feature")
    expect(dialog.locator("b, img")).to_have_count(0)
    assert use(page, dialog)["brushes"] == ["<img src=x>", "b"]


def test_a_dropped_file_that_is_no_table_loses_nothing(page, dialog):
    before = page.evaluate("shown.setup.data")
    drop(page, "letter.txt", "Dear reader\nThis is a letter\n")
    expect(dialog).to_contain_text("No column of numbers")
    dialog.get_by_role("button", name="Cancel").click()
    assert page.evaluate("shown.setup.data") == before
    drop(page, "points.txt", "0.5 1 a\n1.5 2 b\n")
    assert use(page, dialog)["count"] == 2
