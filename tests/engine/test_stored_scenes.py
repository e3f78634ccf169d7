"""What a release saved opens whole in every later one."""

import gzip
import json

import pytest

from chalknet.engine.scene import VERSION, open_scene, read_scene, scene_of
from chalknet.labs.catalog import labs
from scripts.scene_fixtures import FOLDER
from tests.labs.soundness import assert_sound


def assert_kept(stored, reopened):
    """A later release may add fields, but may lose none."""
    if isinstance(stored, dict):
        for name, value in stored.items():
            assert_kept(value, reopened[name])
    elif isinstance(stored, list):
        for pair in zip(stored, reopened, strict=True):
            assert_kept(*pair)
    else:
        assert reopened == stored


def test_every_lab_has_a_stored_scene():
    stored = {file.name.removesuffix(".json.gz") for file in (FOLDER / f"v{VERSION}").iterdir()}
    assert stored == set(labs()), "run python -m scripts.scene_fixtures"


@pytest.mark.parametrize("file", sorted(FOLDER.glob("*/*.gz")), ids=lambda file: f"{file.parent.name}-{file.name}")
def test_it_opens_whole_runs_on_and_rewinds(file):
    content = gzip.decompress(file.read_bytes())
    session = open_scene(read_scene(content))
    assert_kept(json.loads(content), scene_of(session).model_dump(mode="json"))
    for step in (session.step + 2, 1):
        session.run.seek(step)
        assert_sound(session.run)
