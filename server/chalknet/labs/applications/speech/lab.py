"""Spoken words trace paths over a self-organizing map of sounds, and a perceptron reads the paths."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats, Ints
from chalknet.data import downloads, recordings, words
from chalknet.data.cepstra import FEATURES, cepstra, log_spectra
from chalknet.data.dataset import Dataset
from chalknet.data.media import SAMPLE_RATE, Media
from chalknet.data.words import Corpus
from chalknet.errors import InputError
from chalknet.labs.applications.speech import panels
from chalknet.labs.applications.speech.experiments import EXPERIMENTS
from chalknet.labs.applications.speech.material import Material, material_of, own_material, tested_paths
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.view import View
from chalknet.learners.learner import Status
from chalknet.learners.params import Params, number, option
from chalknet.learners.word_reader import ReaderParams, WordReader
from chalknet.picture import Action, Card, Panel, Picture, Readout, Rule, Text, bare, percent, tex, tint

SPOKEN_FRAMES = 24
_WORDS_SEARCHED, _WORDS_SAMPLED = 40, 20
_QUOTED = "Quoted: 98–99% right on another corpus (TI-20)."
_WINNER = r"c = \arg\min_j \|\mathbf x - \mathbf w_j\|"
_PULL = r"\Delta \mathbf w_j = " + tint("update", r"\mu\, h_{jc}\, (\mathbf x - \mathbf w_j)")
_LIGHT = r"a_j \propto \exp\bigl(-\|\mathbf x - \mathbf w_j\|^2 / T\bigr)"


class _Source(Params):
    dataset: Literal["synthetic", "fsdd", "own"] = option(
        "synthetic", "Words", "Twenty synthetic words, the real spoken digits, or what you have recorded.",
        effect="restart", names={"fsdd": "real", "own": "yours"},
    )  # fmt: skip


class Settings(ReaderParams, _Source):
    noise: float = number(0.0, 0, 2, "Test noise", "Hiss on the test words, as a share of their size.", slider=(0, 0.5))
    stranger: bool = option(
        False,
        "Test on a stranger",
        "Keep one whole voice out of training.",
        effect="restart",
        when={"dataset": ("synthetic", "fsdd")},
    )
    shown: int = number(-1, -1, 2**31, "Shown", "The utterance that is drawn.", hidden=True, effect="view")
    spoken: Annotated[
        tuple[Annotated[float, Field(ge=-1e3, le=1e3)], ...], Field(max_length=SPOKEN_FRAMES * FEATURES)
    ] = option((), "Spoken", "The frames of a word that was said to test the reader.", hidden=True, effect="view")


@dataclass(frozen=True)
class Tracing:
    """What one state of the map makes of the test words."""

    mapped: bool
    weights: Floats
    hits: Floats
    local_cost: float
    """The distances that local search measures, as a share of full search's."""
    local_agreement: float


class Speech(Lab[Settings, WordReader]):
    id = "speech"
    title = "Spoken words"
    summary = (
        "A self-organizing map sorts the sounds of speech, so that each word traces its own path over it. "
        "A multilayer perceptron then learns to name the word from where the path went."
    )
    position = 3
    Settings = Settings
    unit = "word"
    event = "stage"
    speed = 250.0
    steps = 100_000
    score = "test_error"
    settles = True
    experiments = EXPERIMENTS
    variants = ({"map_steps": 20}, {"map_steps": 20, "search": "local"})
    _tracing: Tracing | None = None

    @classmethod
    def check(cls, data: Dataset) -> None:
        if len(data):
            recordings.check(data)

    @classmethod
    def preload(cls) -> None:
        if downloads.is_present("fsdd"):
            tested_paths(material_of(words.spoken_digits(), stranger=False), 0.0)

    @cached_property
    def material(self) -> Material:
        settings = self.settings
        if settings.dataset == "own":
            return own_material(self.data)
        corpus = words.spoken_digits() if settings.dataset == "fsdd" else words.synthetic()
        return material_of(corpus, stranger=settings.stranger)

    @property
    def corpus(self) -> Corpus:
        return self.material.corpus

    def build(self) -> WordReader:
        return WordReader(self.settings, self.material.training, self.seed)

    def translate(self, edit: Handle) -> Edit:
        if edit.name == "fsdd" and self.settings.dataset != "fsdd":
            return SetValues(values={"dataset": "fsdd"})
        return SetValues(values={"shown": edit.key, "spoken": ()}) if edit.name == "show" else edit

    def handle(self, edit: Handle) -> None:
        """The real digits have arrived while this lab was waiting for them."""
        if edit.name != "fsdd":
            super().handle(edit)
        if not self.step:
            self.learner = self.build()

    def receive(self, name: str, media: Media) -> Sequence[Dataset | SetValues]:
        if name not in ("teach", "ask") or media.values.ndim != 1:
            raise InputError("This lab takes recordings of words.")
        takes = recordings.takes_in(media.values)
        if name == "ask":
            frames = cepstra(log_spectra(max(takes, key=len)))
            # Hit maps are means over time, so a sample of the frames serves, and is small enough to be a setting.
            kept = frames[np.linspace(0, len(frames) - 1, min(len(frames), SPOKEN_FRAMES)).round().astype(int)]
            return [SetValues(values={"spoken": tuple(kept.round(2).ravel().tolist())})]
        data = recordings.adding(self.data, media.name, takes)
        return [data, SetValues(values={"dataset": "own", "shown": int(data.x[-1, 0]), "spoken": ()})]

    def sound(self, name: str, key: int) -> tuple[Floats, int]:
        utterance = key if name == "word" else self._shown
        if name not in ("word", "shown") or utterance >= len(self.corpus.sounds):
            raise InputError("There is no such word to play.")
        return self.material.sound(utterance, self.settings.noise), SAMPLE_RATE

    def pace(self) -> float:
        return min(1 + self.learner.state.perceptron.seen / 400, 25)

    def events(self) -> int:
        """The map's training is one stage, and each pass of the perceptron's another."""
        return self.learner.mapped + self.learner.state.perceptron.seen // max(len(self.material.training.words), 1)

    def steps_to_event(self) -> int:
        count = max(len(self.material.training.words), 1)
        if self.learner.mapped:
            return count - self.learner.state.perceptron.seen % count
        return max(self.settings.map_steps - self.step, 1)

    @property
    def status(self) -> Status:
        if self.settings.dataset == "fsdd" and not self.corpus.sounds:
            return Status("waiting", "The real spoken digits are not on this computer yet. Download them to start.")
        return self.learner.status

    @property
    def _measured(self) -> slice:
        """While the map moves, every path must be traced anew, so a sample of the test words stands for all."""
        return slice(None, None, 1 if self.learner.mapped else len(self.material.tested) // _WORDS_SAMPLED + 1)

    @property
    def tracing(self) -> Tracing:
        """Kept while the map stays as it is, which is all the time that the perceptron learns."""
        learner, som = self.learner, self.learner.som
        kept = self._tracing
        if kept is None or kept.mapped != learner.mapped or not np.array_equal(kept.weights, som.weights):
            paths = tested_paths(self.material, self.settings.noise)[self._measured]
            searched = paths or self.material.training.paths
            searched = searched[:: len(searched) // _WORDS_SEARCHED + 1]
            found, distances = zip(*map(som.track, searched), strict=True)
            true = som.predict(np.vstack(searched))
            kept = self._tracing = Tracing(
                learner.mapped,
                som.weights.copy(),
                np.array([learner.hits(path) for path in paths]),
                sum(distances) / (len(true) * som.grid.size),
                float(np.mean(np.concatenate(found) == true)),
            )
        return kept

    def _test_readings(self) -> Ints:
        return self.learner.read(self.tracing.hits).argmax(axis=1)

    def measure(self) -> dict[str, float]:
        if self.learner.needs():
            return {}
        tested = self.material.tested[self._measured]
        errors = (
            {"test_error": float(np.mean(self._test_readings() != self.corpus.words[tested]))} if len(tested) else {}
        )
        return {**errors, "local_cost": self.tracing.local_cost, "local_agreement": self.tracing.local_agreement}

    def report(self) -> Mapping[str, ArrayLike]:
        return {"map": self.learner.som.weights, "weights": self.learner.state.perceptron.weights}

    @property
    def _shown(self) -> int:
        """By default a test word, well into the vocabulary."""
        if 0 <= self.settings.shown < len(self.corpus.sounds):
            return self.settings.shown
        tested = self.material.tested
        return int(tested[np.abs(self.corpus.words[tested] - 7).argmin()]) if len(tested) else 0

    def _examples(self) -> Ints:
        """For each word, what a click plays: a test take by the same voice, or for the shown word by the next."""
        corpus, shown = self.corpus, self._shown
        places = np.arange(len(corpus.words))
        chosen = np.zeros(len(corpus.vocabulary), np.int64)
        rank = 2 * np.isin(places, self.material.tested) + (corpus.speakers == corpus.speakers[shown])
        for word in range(len(chosen)):
            chosen[word] = np.where(corpus.words == word, rank, -1).argmax()
        same = corpus.words == corpus.words[shown]
        turns = np.flatnonzero(same & (rank >= 2) if corpus.speakers.any() else same)
        chosen[corpus.words[shown]] = turns[np.searchsorted(turns, shown, "right") % len(turns)]
        return chosen

    def draw(self, view: View) -> Picture:
        learner, corpus, material = self.learner, self.corpus, self.material
        if not corpus.sounds:
            empty = Panel(
                "map", "The map of sounds", bare(), bare(), [Text([[0.5, 0.5]], ["No words yet"])], place="stage"
            )
            return Picture([empty], Card(self.status.message, [_WINNER, _PULL]), actions=self._actions())
        spoken, said = self.settings.spoken, None
        if len(spoken) >= FEATURES:
            frames = np.reshape(spoken[: len(spoken) - len(spoken) % FEATURES], (-1, FEATURES))
            title, spectra, others = "The path of your word", None, []
        else:
            said = int(corpus.words[self._shown])
            spectra = log_spectra(material.sound(self._shown, self.settings.noise))
            frames, title = cepstra(spectra), f"The path of “{corpus.vocabulary[said]}”"
            others = [learner.winners(material.training.paths[take]) for take in self._takes_like(self._shown)]
        path = material.standardized(frames)
        hits = learner.hits(path)
        beliefs = learner.read(hits[None])[0]
        note = f"Similar sounds have similar colors. {corpus.note}"
        shown = [
            panels.word_map(learner.som, title, learner.winners(path), others, note),
            panels.reading(corpus.vocabulary, beliefs, said, self._examples()),
            *([] if spectra is None else [panels.spectrogram(spectra)]),
            panels.hit_maps(learner.som, hits),
            *self._scores(view),
        ]
        return Picture(shown, self._card(beliefs, said), self._readouts(view.metrics), self._actions())

    def _takes_like(self, utterance: int) -> Ints:
        """Places in the training words of two more takes, by the same voice if it has any."""
        corpus = self.corpus
        trained = np.setdiff1d(np.arange(len(corpus.words)), self.material.tested, assume_unique=True)
        takes = np.flatnonzero((corpus.words[trained] == corpus.words[utterance]) & (trained != utterance))
        return takes[np.argsort(corpus.speakers[trained[takes]] != corpus.speakers[utterance], kind="stable")[:2]]

    def _scores(self, view: View) -> list[Panel]:
        tested, learner = self.material.tested, self.learner
        if learner.needs() or not len(tested):
            return []
        start = Rule("x", self.settings.map_steps, role="before", legend="the map is done")
        curve = view.curves(
            "Test words misread", "share wrong", {"test_error": ("", "ink")}, top=1, marks=(start,), note=_QUOTED
        )
        read = self._test_readings() if learner.mapped else np.zeros(0, np.int64)
        tested = tested[: len(read)]
        return [curve, panels.confusions(self.corpus.vocabulary, self.corpus.words[tested], read, tested)]

    def _card(self, beliefs: Floats, said: int | None) -> Card:
        learner = self.learner
        if not learner.state.perceptron.seen:
            mu, sigma = learner.som.schedule(learner.state.map.clock)
            sentence = "Every 10 ms of speech is a frame x. It pulls its winner c, and the nodes around c."
            return Card(sentence, [_WINNER, _PULL, rf"\mu = {tex(mu, 3)}, \quad \sigma = {tex(sigma, 1)}"])
        name, belief = ("best", beliefs.max()) if said is None else ("right", beliefs[said])
        verdict = rf"P(\text{{{name} word}}) = " + tint("update", f"{belief:.3f}")
        sentence = "Each frame lights the nodes near it. The perceptron reads where the light fell, part by part."
        return Card(sentence, [_LIGHT, r"\mathbf y = \mathrm{MLP}\bigl(\sqrt{\bar{\mathbf a}}\,\bigr)", verdict])

    def _readouts(self, metrics: Mapping[str, float]) -> list[Readout]:
        if not metrics:
            return []
        right = [Readout("Words right", percent(1 - metrics["test_error"]))] if "test_error" in metrics else []
        if self.settings.search != "local":
            return right
        return [
            *right,
            Readout("Work saved", f"{1 - metrics['local_cost']:.0%}".replace("-", "−")),
            Readout("True winners", f"{metrics['local_agreement']:.0%}"),
        ]

    def _actions(self) -> list[Action]:
        actions = [Action("shown", "This word", kind="play")] if self.corpus.sounds and not self.settings.spoken else []
        if not self.learner.needs():
            actions.append(Action("ask", "Say a word", kind="record"))
        prompt = "Type a word. Then say it four times or more, with a pause after each."
        actions.append(Action("teach", "Teach a word", kind="record", prompt=prompt))
        if not downloads.is_present("fsdd"):
            actions.append(Action("fsdd", "Get real digits", kind="download"))
        return actions
