"""The part of the conformance suite that needs a browser."""

from pathlib import Path

import pytest

from chalknet.engine.screen import draw_run
from chalknet.engine.setups import for_experiment
from chalknet.engine.timeline import Timeline
from chalknet.labs.catalog import labs
from scripts.browser import advance, open_lab
from tests.browser.canvas import pixels, press

MODULES = Path(__file__).parents[2] / "static" / "node_modules"

_REFUSED_BY_KATEX = r"""(formulas) => formulas.filter((tex) => {
  try { katex.renderToString(tex, { strict: false, trust: true }); } catch { return true; }
})"""
_SERIOUS = """async () => (await axe.run()).violations
  .filter(({ impact }) => impact == "serious" || impact == "critical")
  .map(({ id, nodes }) => `${id}: ${nodes[0].html}`)"""


def serious_violations(page):
    page.add_script_tag(path=MODULES / "axe-core" / "axe.min.js")
    return page.evaluate(_SERIOUS)


def formulas_of(lab_type):
    starts = [for_experiment(lab_type, experiment) for experiment in lab_type.experiments]
    for lab in starts + [lab_type.start(**values) for values in [{}, *lab_type.variants]]:
        run = Timeline.starting(lab)
        for steps in (0, 1, 1, 25):
            run.advance(steps)
            for phase in (0.1, 0.4, 0.6, 0.9, 1) if lab.animated else (1,):
                yield from draw_run(run, phase=phase, detail=0.2).card.formulas


@pytest.mark.parametrize("lab_id", labs())
def test_it_paints_fits_the_screen_typesets_and_is_accessible(new_page, server, lab_id):
    formulas = sorted(set(formulas_of(labs()[lab_id])))
    page = new_page(1024, 768)
    open_lab(page, server.address, lab_id)
    advance(page, 5)
    page.wait_for_selector(".katex")
    assert (pixels(page, "main.stage canvas").sum(axis=2) < 600).mean() > 0.002
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [1024, 768]
    assert page.locator(".notice.error").count() == 0
    assert serious_violations(page) == []
    page.add_script_tag(path=MODULES / "katex" / "dist" / "katex.min.js")
    assert page.evaluate(_REFUSED_BY_KATEX, formulas) == []


@pytest.mark.parametrize("dark", [False, True])
def test_the_gallery_and_dialogs_are_accessible_and_nothing_comes_from_elsewhere(page, server, dark):
    fetched = []
    page.on("response", lambda response: fetched.append((response.url, response.status)))
    page.goto(server.address, wait_until="networkidle")
    if dark:
        page.get_by_role("button", name="Dark or light").click()
    assert serious_violations(page) == []
    open_lab(page, server.address, "perceptron")
    for dialog in ("Compare", "Share", "Keys"):
        press(page, dialog)
        page.wait_for_selector("dialog")
        assert serious_violations(page) == []
        press(page, "Close")
    assert [url for url, status in fetched if not url.startswith(server.address) or status >= 400] == []
