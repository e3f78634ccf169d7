from pathlib import Path

import numpy as np
import pytest
import scipy

from chalknet.data import downloads, recordings, words
from chalknet.data.cepstra import cepstra, log_spectra
from chalknet.data.dataset import Dataset
from chalknet.data.media import Media
from chalknet.engine.scene import open_scene, read_scene, scene_of
from chalknet.engine.session import Session
from chalknet.engine.warm import preload
from chalknet.errors import InputError
from chalknet.labs.applications.speech.lab import Speech
from chalknet.labs.applications.speech.material import material_of
from chalknet.labs.edits import Handle, SetValues
from tests.labs.soundness import assert_sound, state_of

EXTERNAL = Path(__file__).parents[3] / "shared" / "data" / "external"


def spoken(word, takes):
    """One voice says the word several times, in a room that is not quite silent."""
    corpus = words.synthetic()
    first = np.argmax(corpus.words == corpus.vocabulary.index(word))
    sound = np.concatenate([np.pad(corpus.sounds[first + take], 2_000) for take in takes])
    return Media(0.3 * sound + np.random.default_rng(first).normal(0, 5e-4, len(sound)), word)


def give(session, name, media):
    for change in session.lab.receive(name, media):
        session.use_data(change) if isinstance(change, Dataset) else session.apply(change)


@pytest.fixture(scope="module")
def trained():
    lab = Speech.start(passes=6)
    lab.learner.advance(lab.steps)
    return lab


def test_the_synthetic_test_words_are_read(trained):
    assert trained.status.kind == "converged"
    assert trained.measure()["test_error"] <= 0.02
    assert "Synthetic" in assert_sound(Session(trained).run).panels[0].note


def test_hit_maps_are_means_of_the_light_that_each_frame_sheds(trained):
    path = trained.material.training.paths[5]
    light = scipy.special.softmax(
        -(scipy.spatial.distance.cdist(path, trained.learner.som.weights) ** 2) / 0.08, axis=1
    )
    place = (np.arange(len(path)) + 0.5) / len(path)
    shares = [np.interp(place, [1 / 6, 1 / 2, 5 / 6], part) for part in np.eye(3)]
    assert np.allclose(trained.learner.hits(path), [np.average(light, 0, share) for share in shares], atol=1e-5)


@pytest.mark.parametrize("stranger", [False, True])
def test_no_test_word_trains(stranger):
    corpus = words.synthetic()
    material = material_of(corpus, stranger=stranger)
    assert len(material.training.paths) + len(material.tested) == 600
    known = {path.tobytes() for path in material.training.paths}
    for place in material.tested:
        assert material.standardized(cepstra(log_spectra(corpus.sounds[place]))).tobytes() not in known


def test_frames_ignore_loudness_and_silence():
    sound = words.synthetic().sounds[100].astype(float)
    assert np.allclose(log_spectra(np.pad(sound, 800)), log_spectra(np.pad(sound, 4_000) / 16))
    assert np.isfinite(cepstra(log_spectra(np.zeros(1)))).all()


def test_a_taught_vocabulary_is_learned_saved_and_recognized():
    session = Session(Speech.start(map_steps=200))
    give(session, "teach", spoken("yes", range(1, 5)))
    assert session.lab.status.kind == "waiting"
    assert_sound(session.run)
    for word in ("stop", "seven"):
        give(session, "teach", spoken(word, range(1, 5)))
    assert np.bincount(session.lab.corpus.words).tolist() == [4, 4, 4]
    session.run.advance(1_000)
    assert session.lab.measure()["test_error"] == 0
    before = state_of(session.lab)
    give(session, "ask", spoken("stop", [0]))
    assert state_of(session.lab) == before
    reopened = open_scene(read_scene(scene_of(session).model_dump_json()))
    assert assert_sound(reopened.run).panels[1].marks[1].corners[1, 2] > 0.8


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        (np.zeros(8_000), "silent"),
        (np.ones(3), "silent"),
        (np.eye(1, 8_000, 4_000)[0], "No word"),
        (np.sin(np.arange(40_000)), "at most 2 seconds"),
        (np.ones((20, 20)), "recordings of words"),
    ],
)
def test_a_recording_with_no_word_in_it_is_refused(samples, cause):
    with pytest.raises(InputError, match=cause):
        Speech.start().receive("teach", Media(samples, "word"))


def test_the_vocabulary_has_a_limit_and_a_table_is_no_vocabulary():
    data, take = Speech.start().data, [np.sin(np.arange(800))]
    for word in "abcdefghijA":
        data = recordings.adding(data, word, take)
    with pytest.raises(InputError, match="at most 10 words"):
        recordings.adding(data, "k", take)
    with pytest.raises(InputError, match="not a table"):
        Speech.start(Dataset.of(np.ones((5, 81))))


def test_clicking_a_word_shows_and_plays_it():
    session = Session(Speech.start())
    key = int(assert_sound(session.run).panels[1].marks[0].keys[13])
    session.apply(Handle(name="show", key=key))
    assert "stop" in assert_sound(session.run).panels[0].title
    assert np.array_equal(session.lab.sound("shown", 0)[0], words.synthetic().sounds[key])


def test_it_waits_for_the_real_digits_and_starts_when_they_arrive(monkeypatch):
    corpus, waiting = words.synthetic(), words.no_words(words.DIGITS)
    parts = (part[:300] for part in (corpus.sounds, corpus.words, corpus.speakers, corpus.is_test))
    arrived = words.Corpus(words.DIGITS, *parts, "")
    monkeypatch.setattr(words, "spoken_digits", lambda: waiting)
    session = Session(Speech.start())
    session.apply(SetValues(values={"dataset": "fsdd"}))
    assert "Download" in session.lab.status.message
    monkeypatch.setattr(words, "spoken_digits", lambda: arrived)
    session.apply(Handle(name="fsdd"))
    assert session.lab.status.kind == "running"
    assert state_of(session.lab) == state_of(Speech.start(dataset="fsdd"))


def test_real_digits_that_were_loaded_ahead_are_not_analyzed_again(monkeypatch):
    corpus = words.synthetic()
    parts = (part[:100] for part in (corpus.sounds, corpus.words, corpus.speakers, corpus.is_test))
    arrived = words.Corpus(words.DIGITS, *parts, "")
    monkeypatch.setattr(words, "spoken_digits", lambda: arrived)
    monkeypatch.setattr(downloads, "is_present", lambda name: True)
    preload(Speech)
    monkeypatch.delattr("chalknet.labs.applications.speech.material.cepstra")
    for stranger in (False, True):
        assert "test_error" in Speech.start(dataset="fsdd", stranger=stranger).measure()


def test_a_damaged_download_is_reported_only_when_it_is_chosen(monkeypatch, tmp_path):
    (damaged := tmp_path / "fsdd.npz").write_text("no archive")
    monkeypatch.setattr(downloads, "stored_at", lambda name: damaged)
    monkeypatch.setattr(words, "_spoken_digits", words._spoken_digits.__wrapped__)
    preload(Speech)
    with pytest.raises(InputError, match="damaged"):
        Speech.start(dataset="fsdd")


@pytest.mark.skipif(not (EXTERNAL / "fsdd.tar.bz2").exists(), reason="The spoken digits are not on this computer.")
def test_the_real_digits_are_read(monkeypatch):
    monkeypatch.setenv("CHALKNET_DATA", str(EXTERNAL))
    lab = Speech.start(dataset="fsdd")
    lab.learner.advance(lab.steps)
    assert [downloads.fsdd()[place].take < 5 for place in lab.material.tested] == [True] * 300
    assert lab.measure()["test_error"] <= 0.02
