from pathlib import Path

import numpy as np
import pytest

from benchmarks.results_media import played
from chalknet.data.dataset import Dataset
from chalknet.data.media import Media
from chalknet.engine.links import link_of
from chalknet.engine.scene import scene_of
from chalknet.engine.session import Session
from chalknet.errors import InputError
from chalknet.labs.applications.cocktail.lab import Cocktail
from chalknet.labs.edits import Handle
from chalknet.learners.rhythm import beats_a_minute
from tests.labs.soundness import assert_sound

ECG = Path(__file__).parents[3] / "shared" / "data" / "external" / "foetal_ecg.csv"


@pytest.mark.parametrize("method", ["fastica", "gradient"])
@pytest.mark.parametrize("seed", range(3))
def test_the_guests_are_20_decibels_apart_within_fifteen_seconds(method, seed):
    assert played(Cocktail.start(method=method, seed=seed), 15).measure()["separation"] > 20


def test_the_stated_separation_is_what_a_listener_gets():
    lab = played(Cocktail.start(hiss=0.01), 15)
    guests, outputs = ([lab.sound(name, key)[0] for key in range(3)] for name in ("guest", "output"))
    shared = np.square(np.corrcoef(guests, outputs)[:3, 3:]).max(axis=1).min()
    assert lab.measure()["separation"] == pytest.approx(10 * np.log10(shared / (1 - shared)), abs=1)


def test_a_microphone_dragged_to_a_guest_hears_that_guest_and_ica_follows():
    session = Session(played(Cocktail.start(), 15))
    x, y = session.lab.party.seats[1]
    session.apply(Handle(name="microphone", key=2, x=x, y=y))
    assert np.corrcoef(session.lab.sound("mixture", 2)[0], session.lab.sound("guest", 1)[0])[0, 1] > 0.98
    assert played(session.lab, 15).measure()["separation"] > 20


def test_hiss_spoils_huddled_microphones_far_more_than_spread_ones():
    huddled = Cocktail.experiments[0].settings
    near, far = (played(Cocktail.start(hiss=0.005, **places), 15).measure()["separation"] for places in (huddled, {}))
    assert near + 5 < 20 < far - 5


def test_microphones_in_one_spot_leave_nothing_to_separate():
    assert "Move the microphones" in Cocktail.start(spots=(3,) * 6).status.message


def test_a_recording_joins_the_party_and_comes_out_clean():
    whistle = np.sin(np.arange(20_000) ** 1.3 / 30) * (np.arange(20_000) % 5_000 < 2_000)
    session = Session(Cocktail.start("hearts"))
    data, change = session.lab.receive("join", Media(whistle, ""))
    session.use_data(data)
    session.apply(change)
    assert session.lab.party.names[-1] == "you"
    assert played(session.lab, 15).measure()["separation"] > 20
    assert_sound(session.run)
    with pytest.raises(InputError, match="silent"):
        session.lab.receive("join", Media(np.zeros(8_000), ""))


def test_a_party_fits_in_a_link():
    assert link_of(scene_of(Session(Cocktail.start())))


@pytest.mark.parametrize(("name", "key"), [("guest", 3), ("output", 3), ("mixture 5", 0), ("output ²", 9), ("", 0)])
def test_a_sound_that_is_not_there_is_refused(name, key):
    with pytest.raises(InputError):
        Cocktail.start().sound(name, key)


def test_columns_in_any_units_are_separated_in_those_units():
    sources = np.random.default_rng(0).laplace(size=(3_000, 3))
    x = (sources @ [[1, 0.6, 0.3], [0.5, 1, 0.4], [0.2, 0.7, 1]] + 5) * [1e3, 1, 1e-3]
    lab = played(Cocktail.start(Dataset.of(x)), 15)
    report, y = lab.report(), np.array(lab.predict(x))
    assert np.allclose((x - report["mean"]) @ report["unmixing"].T, y)
    assert np.abs(np.corrcoef(sources.T, y.T)[:3, 3:]).max(axis=1).min() > 0.99
    assert "fastest_beat" not in lab.measure()
    assert len(lab.sound("output", 0)[0]) == 80_000


@pytest.mark.parametrize("per_minute", [45, 84, 133, 220])
def test_an_unsteady_beat_in_noise_is_timed(per_minute):
    random = np.random.default_rng(per_minute)
    signal = random.normal(0, 0.03, 5_000)
    beats = np.cumsum(250 * 60 / per_minute + random.normal(0, 1.5, 100)).astype(int)
    signal[beats[beats < 5_000]] += 1
    assert beats_a_minute(signal, 250) == pytest.approx(per_minute, rel=0.03)


@pytest.mark.skipif(not ECG.exists(), reason="The fetal ECG is not on this computer.")
@pytest.mark.parametrize("seed", range(3))
def test_a_component_of_the_fetal_ecg_beats_faster_than_the_mother(seed):
    lab = Cocktail.start(Dataset.of(np.loadtxt(ECG, delimiter=",", skiprows=1)), seed=seed)
    assert lab.measure()["fastest_beat"] < 86
    assert 125 < played(lab, 15).measure()["fastest_beat"] < 145
