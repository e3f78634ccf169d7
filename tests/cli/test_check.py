import csv
import io
import json

import pytest
from click.testing import CliRunner

from chalknet.cli import chalknet
from chalknet.engine.commands import AddRun, TryExperiment
from chalknet.engine.homework.replay import replay
from chalknet.engine.homework.seeds import seed_of
from chalknet.engine.scene import Signature, moment_of, read_scene, scene_of
from chalknet.engine.session import Session
from chalknet.errors import InputError
from chalknet.labs.catalog import find_lab, labs
from chalknet.labs.edits import AddPoints, ErasePoints, SetValues


def worked(student="Ada"):
    """A student's session, with edits at its first step, on the way and at its last."""
    seed = seed_of(Signature(homework="Week 1", student=student))
    session = Session(find_lab("perceptron").start("overlap", seed=seed, order="random"))
    for edit in (AddPoints(xy=[(0.5, 0.5)]), SetValues(values={"step_size": 0.5})):
        session.apply(edit)
        session.run.advance(50)
    session.apply(ErasePoints(ids=[0]))
    return session


def document(session, student="Ada"):
    return {**scene_of(session).model_dump(mode="json"), "signature": {"homework": "Week 1", "student": student}}


@pytest.fixture
def check(tmp_path):
    def check(files, *options):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        result = CliRunner().invoke(chalknet, ["check", str(tmp_path), *options], catch_exceptions=False)
        return list(csv.DictReader(io.StringIO(result.stdout, newline="")))

    return check


def test_a_seed_belongs_to_a_name_and_a_homework():
    def seed(student, homework="Week 3"):
        return seed_of(Signature(homework=homework, student=student))

    assert seed("Zoë Ng") == seed(" zoe\u0308  NG ") != seed("Zoë Ng", "Week 4")
    assert len({seed(f"student {number}") for number in range(300)}) == 300
    # Files that were handed in under one release are checked under the next.
    assert seed("Ada Lovelace") == 1131150680


def test_honest_work_agrees_and_its_readouts_are_recomputed(check):
    session = worked()
    (row,) = check({"week/ada.json": document(session)})
    wanted = {"file": "week/ada.json", "student": "Ada", "result": "agrees", "own_seed": "yes", "step": "100"}
    assert row.items() >= {**wanted, "edits": "3", "settings": "step_size=0.5 order=random"}.items()
    assert {name: float(row[name]) for name in session.lab.measure()} == session.lab.measure()


@pytest.mark.parametrize("part", ["now", "start", "points", "settings"])
def test_nothing_that_a_file_says_it_learned_is_believed(check, part):
    honest, other = document(worked()), document(worked("Bob"))
    forged = json.loads(json.dumps(honest))
    run, weights = forged["runs"][0], other["runs"][0]["now"]["state"]["weights"]
    if part == "points":
        forged["datasets"][run["now"]["data"]]["labels"].reverse()
    elif part == "settings":
        run["now"]["settings"]["step_size"] = 2
    else:
        run["now"]["state"]["weights"] = run[part]["state"]["weights"] = weights
    first, second = check({"a.json": honest, "b.json": forged})
    assert (first["result"], second["result"]) == ("agrees", "differs")
    assert all(first[name] == second[name] for name in ("updates", "train_error", "data", "settings"))


def test_a_copy_under_another_name_has_the_wrong_seed(check):
    rows = check({"a.json": document(worked(), "Bob"), "b.json": {**document(worked()), "signature": None}})
    assert [(row["result"], row["own_seed"]) for row in rows] == [("agrees", "no"), ("agrees", "")]


def test_damaged_files_are_rows_and_stop_nothing(check):
    good = document(worked())
    bad = {"a.json": json.dumps(good).encode()[:900], "b.pdf": b"%PDF\xff", "c.json": {**good, "version": 99}}
    rows = check({**bad, "d.json": {**good, "datasets": []}, "e.json": good, ".DS_Store": b"", "old.csv": b""})
    assert [row["result"] for row in rows] == ["damaged"] * 4 + ["agrees"]
    assert ("newer" in rows[2]["note"], rows[3]["student"], rows[3]["train_error"]) == (True, "Ada", "")


def test_an_endless_run_is_cut_off(check):
    endless = document(worked())
    endless["runs"][0]["horizon"] = endless["runs"][0]["now"]["state"]["step"] = 2**50
    (row,) = check({"a.json": endless}, "--seconds", "0.05")
    assert (row["result"], "train_error" in row) == ("unfinished", False)


def test_compared_runs_get_a_row_each(check):
    session = worked()
    session.apply(AddRun(lab="perceptron"))
    session.run.advance(7)
    rows = check({"a.json": document(session)})
    assert [(row["run"], row["step"], row["result"]) for row in rows] == [("A", "0", "agrees"), ("B", "7", "agrees")]


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", ' =T("a,b")\n=2'])
def test_no_name_becomes_a_formula(check, name):
    (row,) = check({"=2+2.json": document(worked(), name)})
    assert (row["file"], row["student"]) == ("'=2+2.json", f"'{name}")


def test_the_output_file_opens_in_a_spreadsheet_and_never_replaces_homework(check, tmp_path):
    with pytest.raises(InputError, match="no files"):
        check({})
    check({"a.json": document(worked(), "Zoë")}, "-o", str(tmp_path / "results.csv"))
    assert (tmp_path / "results.csv").read_bytes().startswith('\ufeff"file"'.encode())
    for output, message in (("a.json", "among the files"), ("missing/results.csv", "could not be written")):
        with pytest.raises(InputError, match=message):
            check({}, "-o", str(tmp_path / output))
    assert read_scene((tmp_path / "a.json").read_bytes()).signature.student == "Zoë"


@pytest.mark.parametrize("lab_type", labs().values(), ids=labs().keys())
def test_every_lab_replays_to_what_it_stored(lab_type):
    session = Session(lab_type.start(seed=5))
    staged = [index for index, experiment in enumerate(lab_type.experiments) if experiment.edits]
    for index in [None, *staged]:
        if index is not None:
            session.apply(TryExperiment(index=index))
        session.run.advance(5)
        (branch,) = moment_of(read_scene(scene_of(session).model_dump_json())).branches
        assert replay(branch).verdict == "agrees"
