import re
from pathlib import Path

import pytest

from chalknet.labs.catalog import labs
from chalknet.labs.settings import controls_of

PAGE = Path(__file__).parents[1] / "docs" / "syllabus.md"


@pytest.mark.parametrize("lab", labs().values(), ids=labs().keys())
def test_the_syllabus_names_real_controls_and_experiments(lab):
    rows = " ".join(re.findall(rf"\| `{lab.id}` \| (.*)", PAGE.read_text(encoding="utf-8")))
    labels = {control.label for control in controls_of(lab.settings_model()).values() if not control.hidden}
    assert rows, "add this lab to docs/syllabus.md"
    assert set(re.findall(r"\*\*(.+?)\*\*", rows)) <= labels
    assert set(re.findall("“(.+?)”", rows)) <= {experiment.title for experiment in lab.experiments}
