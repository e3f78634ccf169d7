import json
import zlib
from base64 import urlsafe_b64encode
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chalknet import notebook
from chalknet.data.dataset import Recipe
from chalknet.engine.commands import UsePreset
from chalknet.engine.links import link_of, read_link
from chalknet.engine.scene import VERSION, moment_of, open_scene, read_scene, scene_of
from chalknet.engine.screen import draw_session
from chalknet.engine.session import Session
from chalknet.errors import InputError
from chalknet.labs.edits import AddPoints, MovePoint, SetValues


def saved():
    session = Session(notebook.start("perceptron", "three", order="shuffled"))
    for edit in (AddPoints(xy=[(0.2, 0.1)], label=2), MovePoint(id=3, xy=(1, 1)), SetValues(values={"pocket": True})):
        session.run.advance(9)
        session.apply(edit)
    session.run.seek(20)
    return scene_of(session)


SCENE = saved()
TEXT = SCENE.model_dump_json()


def places(node, path=()):
    children = node.items() if isinstance(node, dict) else enumerate(node) if isinstance(node, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from places(child, (*path, key))


def test_a_link_holds_the_whole_scene_its_future_included():
    session = open_scene(read_link(link_of(SCENE)))
    assert scene_of(session).model_dump_json() == TEXT
    session.run.seek(27)
    assert session.lab.settings.pocket


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_file_of_every_version_opens_and_replays_to_what_it_holds(version):
    file = Path(__file__).parents[1] / "fixtures" / f"version-{version}.scene.json"
    stored, replayed = notebook.load(file), notebook.replay(file)
    assert (stored.id, stored.step) == ("perceptron", 20)
    assert replayed.learner.state.weights == pytest.approx(stored.learner.state.weights)


def test_a_large_scene_gets_no_link():
    session = Session(notebook.start("perceptron"))
    session.apply(UsePreset(recipe=Recipe(preset="xor", size=20_000)))
    assert link_of(scene_of(session)) is None


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TEXT[:-40], "damaged"),
        ("[" * 100_000, "damaged"),
        (b"\x80\x04pickle", "not a scene"),
        ("{}", "not a chalknet scene"),
        (TEXT.replace('"version":1', '"version":99'), "newer chalknet"),
        (TEXT.replace('"lab":"perceptron"', '"lab":"gone"'), "no lab 'gone'"),
        (TEXT.replace('"sample":-1', '"sample":4000'), "does not fit"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        moment_of(read_scene(content))


@settings(max_examples=300)
@given(
    st.sampled_from(list(places(json.loads(TEXT)))),
    st.sampled_from([None, -1, 0, 1, 3, 10**9, 2**70, 0.5, "", "AAAA", "x", True, [], [0], [2, 2], {}]),
)
def test_a_scene_with_any_one_value_replaced_is_refused_or_works(path, value):
    document = node = json.loads(TEXT)
    for key in path[:-1]:
        node = node[key]
    node[path[-1]] = value
    try:
        session = open_scene(read_scene(json.dumps(document)))
    except InputError as error:
        assert "\n" not in str(error)
        return
    for step in (27, 0, 40):
        session.run.seek(step)
        assert draw_session(session).runs[0].picture.panels


@given(st.integers(0, len(link_of(SCENE)) - 8))
def test_a_link_that_was_cut_short_says_so(length):
    with pytest.raises(InputError, match="cut short"):
        read_link(link_of(SCENE)[:length])


def test_a_link_that_unpacks_without_end_is_refused():
    with pytest.raises(InputError, match="damaged"):
        read_link(urlsafe_b64encode(zlib.compress(bytes(50_000_000))))


def test_a_bad_setting_in_a_past_edit_is_refused_on_opening_and_not_on_rewinding():
    document = json.loads(TEXT)
    values = next(edit["values"] for _, edit in document["runs"][0]["edits"] if edit["type"] == "set")
    values["step_size"] = -1
    with pytest.raises(InputError, match="damaged"):
        open_scene(read_scene(json.dumps(document)))
