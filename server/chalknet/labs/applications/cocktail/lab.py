"""The cocktail party: ICA pulls apart the guests that several microphones hear, or the sources in a table's columns."""

import importlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from chalknet.arrays import Floats, Ints
from chalknet.data import sounds
from chalknet.data.dataset import Dataset
from chalknet.data.media import SAMPLE_RATE, Media
from chalknet.errors import InputError
from chalknet.labs.applications.cocktail import panels, party
from chalknet.labs.applications.cocktail.experiments import EXPERIMENTS
from chalknet.labs.applications.cocktail.party import MOST_GUESTS, MOST_MICROPHONES, Party
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.settings import DataSettings
from chalknet.labs.unsupervised.ica.lab import RULES, WHITEN
from chalknet.labs.view import View
from chalknet.learners.contrast import contrast
from chalknet.learners.ica import ICA, ICAParams
from chalknet.learners.learner import Status
from chalknet.learners.params import Params, number, option
from chalknet.learners.rhythm import beats_a_minute
from chalknet.learners.spectrum import unit_rows
from chalknet.picture import Action, Card, Panel, Picture, Readout, Rule, bare, figure, tex, tint
from chalknet.picture.motion import eased
from chalknet.picture.subscripts import numbered

MOST_STRIPS, MOST_ROWS_MEASURED, LONGEST_SOUND = 8, 5_000, 10
MOST_DOTS = 1_200
PARTY, TABLE = {"at_party": (True,)}, {"at_party": (False,)}
Meters = Annotated[float, Field(ge=0, le=10)]


class _Room(Params):
    at_party: bool = option(False, "Party", "Offers the room's controls, not a table's.", hidden=True, effect="view")
    guests: Annotated[tuple[sounds.Guest, ...], Field(max_length=MOST_GUESTS - 1)] = option(
        ("man", "woman", "music"),
        "Guests",
        "Who is at the party. A recording of yours joins them.",
        effect="restart",
        when=PARTY,
    )
    microphones: int = number(
        3, 2, MOST_MICROPHONES, "Microphones", "Each hears every guest.", effect="restart", when=PARTY
    )
    hiss: float = number(
        0.0,
        0,
        10,
        "Hiss",
        "Each microphone's own noise, where 1 is a guest at one meter.",
        log=True,
        slider=(1e-3, 1),
        when=PARTY,
    )
    spots: Annotated[tuple[Meters, ...], Field(max_length=2 * MOST_MICROPHONES)] = option(
        (), "Microphones' places", "Across and up, in meters, for each in turn.", hidden=True
    )
    seats: Annotated[tuple[Meters, ...], Field(max_length=2 * MOST_GUESTS)] = option(
        (), "Guests' places", "Across and up, in meters, for each in turn.", hidden=True
    )


class Settings(ICAParams, _Room, DataSettings):
    rate: float = number(
        250.0, 1, 48_000, "Rows a second", "The table's sampling rate, for timing beats and for listening.",
        log=True, when=TABLE,
    )  # fmt: skip
    rows: int = number(
        1_250,
        10,
        20_000,
        "Rows drawn",
        "How much of the table is drawn, from its start.",
        log=True,
        effect="view",
        when=TABLE,
    )


class Cocktail(Lab[Settings, ICA]):
    id = "cocktail"
    title = "Cocktail party"
    summary = (
        "Every microphone hears all the guests at once. ICA knows nothing of the room or of speech, and still gives "
        "each guest back alone; it does the same for the columns of a file, such as the leads of an ECG."
    )
    position = 6
    Settings = Settings
    tasks = ("points",)
    most_features = 64
    unit = "iteration"
    event = ""
    speed = 1.0
    steps = 1_000
    score = "contrast"
    animated = True
    presets = party.PRESETS
    experiments = EXPERIMENTS

    @cached_property
    def party(self) -> Party | None:
        if not party.is_party(self.data):
            return None
        settings = self.settings
        voices: dict[str, Floats] = {name: sounds.guest(name) for name in settings.guests}
        if (recording := party.recording_in(self.data)) is not None:
            voices["you"] = recording
        return Party(
            list(voices),
            np.array(list(voices.values())).reshape(len(voices), sounds.LENGTH),
            party.places(settings.seats, party.SEATS)[: len(voices)],
            party.places(settings.spots, party.MICROPHONES)[: settings.microphones],
            settings.hiss,
        )

    @classmethod
    def preload(cls) -> None:
        importlib.import_module("scipy.signal")

    def build(self) -> ICA:
        settings = self.settings
        if not self.party:
            return ICA(settings, self.samples.x, seed=self.seed)
        guests = len(self.party.names)
        x = self.party.heard if guests > 1 else np.empty((0, settings.microphones))
        return ICA(settings.model_copy(update={"components": settings.components or guests}), x, seed=self.seed)

    def centers(self) -> bool:
        return self.settings.center

    def pace(self) -> float:
        turns = max(self.learner.state.turns, 0)
        return min(1.0 + (2 * turns if self.settings.method == "gradient" else max(turns - 4, 0)), 30)

    def translate(self, edit: Handle) -> Edit:
        if not self.party or edit.name not in ("microphone", "seat"):
            return edit
        name, usual = ("spots", party.MICROPHONES) if edit.name == "microphone" else ("seats", party.SEATS)
        places = party.places(getattr(self.settings, name), usual)
        if edit.key >= len(places):
            raise InputError("There is nothing there to move.")
        places[edit.key] = np.clip([edit.x, edit.y], 0, [party.WIDTH, party.DEPTH])
        return SetValues(values={name: tuple(places.round(3).ravel().tolist())})

    def receive(self, name: str, media: Media) -> Sequence[Dataset | SetValues]:
        if name != "join" or media.values.ndim != 1:
            raise InputError("This lab takes a sound, or a table.")
        enough = min(max(self.settings.microphones, len(set(self.settings.guests)) + 1), MOST_MICROPHONES)
        return [party.with_recording(media.values), SetValues(values={"microphones": enough})]

    def sound(self, name: str, key: int) -> tuple[Floats, int]:
        learner = self.learner
        kind, _, place = name.partition(" ")
        key = int(place) if len(place) == 1 and place in "0123456" else key
        filters = {"mixture": np.eye(learner.x.shape[1]), "output": learner.unmixing}.get(kind, ())
        if self.party and kind == "guest" and key < len(self.party.voices):
            return self.party.voices[key], SAMPLE_RATE
        if learner.needs() or key >= len(filters):
            raise InputError("There is no such sound to play.")
        rate = SAMPLE_RATE if self.party else self.settings.rate
        signal = (learner.x[: max(int(LONGEST_SOUND * rate), 2)] - learner.spectrum.mean) @ filters[key]
        if rate >= SAMPLE_RATE:
            return signal, round(rate)
        # A slow signal is below hearing, so it sets the loudness of a tone, as a heart monitor's does.
        time = np.arange(int(len(signal) / rate * SAMPLE_RATE)) / SAMPLE_RATE
        return np.interp(time * rate, np.arange(len(signal)), signal**2) * np.sin(2 * np.pi * 660 * time), SAMPLE_RATE

    @property
    def status(self) -> Status:
        status, learner = self.learner.status, self.learner
        if self.party and len(self.party.names) < 2:
            return Status("waiting", "Invite at least two guests to start.")
        if status.kind == "waiting":
            cure = (
                "Move the microphones, or the guests, apart." if self.party else "Open a file of two or more signals."
            )
            return Status("waiting", f"There is nothing to separate. {cure}")
        if self.party and learner.sources < len(self.party.names):
            found = f"It can part only {learner.sources} of the {len(self.party.names)} guests."
            return Status(status.kind, f"{status.message} {found}")
        return status

    @cached_property
    def _centered(self) -> Floats:
        """The first rows of a table, in order, since beats are timed on them; a sample of the party's."""
        x = self.learner.x[:: 7 if self.party else 1]
        return x[:MOST_ROWS_MEASURED] - self.learner.spectrum.mean

    def _components(self) -> tuple[Floats, Floats, Ints]:
        """Standardized outputs, their contrasts, and the places of the least Gaussian few."""
        y = unit_rows(self.learner.unmixing @ self._centered.T) * np.sqrt(len(self._centered))
        contrasts = contrast(y, self.settings.criterion)
        return y, contrasts, np.sort(np.argsort(-contrasts, kind="stable")[:MOST_STRIPS])

    def _beats(self, signals: Floats) -> list[float]:
        return [beats_a_minute(signal, self.settings.rate) for signal in signals]

    def measure(self) -> dict[str, float]:
        if self.learner.needs():
            return {}
        y, contrasts, telling = self._components()
        # Before whitening, one strong source counts in every output, so the sum would mislead.
        metrics = {"contrast": float(contrasts.sum())} if self.learner.state.turns >= 0 else {}
        if self.party:
            metrics["separation"] = self.party.separation(self.learner.unmixing)
            metrics["microphones_alone"] = self.party.separation(np.eye(self.settings.microphones))
        elif beats := [beat for beat in self._beats(y[telling]) if beat]:
            metrics |= {"fastest_beat": max(beats), "slowest_beat": min(beats)}
        return metrics

    def report(self) -> Mapping[str, ArrayLike]:
        learner = self.learner
        if self.party:
            return {"unmixing": learner.unmixing, "mixing": learner.mixing, "true_mixing": self.party.mixing}
        inputs = self.samples.inputs
        return {
            "unmixing": learner.unmixing / inputs.size,
            "mixing": learner.mixing * inputs.size[:, None],
            "mean": inputs.to_user(learner.spectrum.mean),
            "beats_a_minute": [] if learner.needs() else self._beats(self._components()[0]),
        }

    def outputs(self, x: Floats) -> Floats:
        return self.learner.transform(x)

    def draw(self, view: View) -> Picture:
        learner, join = self.learner, Action("join", "Join in", kind="record")
        if learner.needs():
            stage = panels.room(self.party) if self.party else Panel("mixture", "", bare(), bare(), [], place="stage")
            return Picture([stage], Card(self.status.message, [WHITEN]), actions=[join])
        if not self.party:
            return Picture(self._table(view), self._card(), self._readouts(view.metrics))
        outputs = [numbered("y", index) for index in range(learner.sources)]
        moving = learner.part_way(eased(view.phase))
        alone = Rule("y", view.metrics["microphones_alone"], role="before", label="microphones alone")
        shown = [
            self._room,
            self._heard,
            panels.blends("output", "What ICA gives back", outputs, self.party, moving,
                          place="below", height=1.25),
            view.curves("The least clear guest", "separation, dB", {"separation": ("", "ink")}, unit="iterations",
                        marks=(alone,), top=50 if view.metrics["separation"] < 50 else party.CLEAREST),
        ]  # fmt: skip
        if learner.sources > 1:
            moments = learner.x[:: len(learner.x) // round(MOST_DOTS * view.detail) + 1] - learner.spectrum.mean
            shown.append(panels.pair(moments @ moving[:2].T, outputs))
        plays = [Action(f"output {index}", name, kind="play") for index, name in enumerate(outputs)]
        actions = [Action("mixture 0", numbered("x", 0), kind="play"), *plays, join]
        return Picture(shown, self._card(), self._readouts(view.metrics), actions)

    @cached_property
    def _room(self) -> Panel:
        assert self.party
        return panels.room(self.party)

    @cached_property
    def _heard(self) -> Panel:
        assert self.party
        names = [numbered("x", index) for index in range(self.settings.microphones)]
        return panels.blends(
            "mixture", "What the microphones hear", names, self.party, np.eye(len(names)), place="stage"
        )

    def _table(self, view: View) -> list[Panel]:
        learner, features = self.learner, self.data.features
        x = learner.x[: self.settings.rows] - learner.spectrum.mean
        y, _, telling = self._components()
        moving = learner.part_way(eased(view.phase))
        remarks = [f"{beat:.0f} a minute" if beat else "" for beat in self._beats(y[telling])]
        columns = range(min(len(features), MOST_STRIPS))
        names = [name if len(name) <= 10 else f"{name[:9]}…" for name in features[:MOST_STRIPS]]
        some = f"Drawing {MOST_STRIPS} of {len(features)} columns. " if len(features) > MOST_STRIPS else ""
        timing = f"Beats are timed at {figure(self.settings.rate)} rows a second. " if any(remarks) else ""
        return [
            panels.signals("mixture", "The columns", names, x[:, :MOST_STRIPS].T, columns, [],
                           note=f"{some}{self.data.note} {self.samples.note}".strip()),
            panels.signals("output", "Their independent components", [numbered("y", int(i)) for i in telling],
                           moving[telling] @ x.T, telling.tolist(), remarks,
                           note=f"{timing}Click a signal to hear it."),
            view.curves("Distance from Gaussian", "contrast", {"contrast": ("", "ink")}, unit="iterations"),
        ]  # fmt: skip

    def _card(self) -> Card:
        learner, mixing = self.learner, r"\mathbf x = \mathbf A \mathbf s"
        if learner.state.turns < 0:
            return Card("Each signal x is an unknown blend of the sources s. The first step whitens.", [mixing, WHITEN])
        if learner.state.turns == 0:
            return Card("Whitened: the outputs are uncorrelated, and still blends.", [mixing, WHITEN])
        turn = r"\text{turn } " + tint("update", rf"{{{tex(float(np.degrees(learner.last_turn)))}}}^\circ")
        sentence = "A blend is more Gaussian than its parts, so W turns to make each output less Gaussian."
        return Card(sentence, [WHITEN, *RULES[self.settings.method], turn])

    def _readouts(self, metrics: Mapping[str, float]) -> list[Readout]:
        labels = {
            "separation": ("Separation", " dB"), "microphones_alone": ("Microphones alone", " dB"),
            "slowest_beat": ("Slowest beat", "/min"), "fastest_beat": ("Fastest beat", "/min"),
        }  # fmt: skip
        named = [
            (label, figure(round(metrics[name])) + unit) for name, (label, unit) in labels.items() if name in metrics
        ]
        plain = [Readout("Contrast", figure(metrics["contrast"]))] if "contrast" in metrics else []
        return [Readout(*pair) for pair in named] or plain
