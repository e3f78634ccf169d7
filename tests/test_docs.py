import re
from pathlib import Path

import pytest

from chalknet.labs.catalog import labs
from scripts.reference import PAGE, reference

ROOT = Path(__file__).parents[1]


def test_the_lab_reference_is_current():
    assert PAGE.read_text(encoding="utf-8") == reference(), "run python -m scripts.reference"


def test_every_lab_has_its_thumbnails():
    expected = {f"{lab}{suffix}.webp" for lab in labs() for suffix in ("", "-dark")}
    assert {file.name for file in (ROOT / "static" / "thumbnails").iterdir()} == expected, "run make pictures"


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))], ids=lambda page: page.name
)
def test_every_link_between_pages_leads_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
