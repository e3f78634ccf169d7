"""Isolated words, read by a self-organizing map and a multilayer perceptron.

A word is a sequence of frames. First the map learns from frames alone. A word then traces a path of winners over it,
and each frame x lights the nodes near to it,

    aⱼ ∝ exp(−‖x − wⱼ‖² / T),    Σ aⱼ = 1.

The mean of a over each third of the word is a hit map, whose size does not depend on how long the word took. The
perceptron learns to name the word from the roots of those maps. Local search measures only the nodes on the way
from the last winner, and lights only the new winner and its neighbors.

>>> up = np.linspace(-1, 1, 20)[:, None]
>>> reader = WordReader(ReaderParams(side=3, map_steps=50), Utterances([up, -up], np.array([0, 1]), 2))
>>> reader.advance(10_000) < 10_000, reader.read(np.array([reader.hits(up), reader.hits(-up)])).argmax(axis=1).tolist()
(True, [0, 1])
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import Field

from chalknet.arrays import Floats, Ints
from chalknet.learners.learner import Learner, State
from chalknet.learners.mlp import WIDEST, Mlp, MlpParams, MlpState
from chalknet.learners.params import Params, number, option
from chalknet.learners.sampling import SHUFFLED, sample_index
from chalknet.learners.som import Som, SomParams, SomState

FRAMES_A_STEP = 40
FEWEST_WORDS = 2_000
"""However small the vocabulary, the perceptron is shown this many."""
_LESSON = 64
"""The words that are handed to the perceptron at once, and share a step size."""
_CLIP, _WARP, _TINT = 0.25, 0.2, 0.3
"""How much a word is varied: the most that is cut from each end, the unevenness of its pace, the shift in its tone."""


class ReaderParams(Params):
    search: Literal["full", "local"] = option(
        "full", "Winner search", "Full measures every node. Local walks downhill from the last frame's winner.",
        effect="restart",
    )  # fmt: skip
    radius: float = number(
        0.5, 0, 1, "Neighborhood", "The map's σ at the start, as a share of its side. At 0 it never gets into order.",
        effect="restart",
    )  # fmt: skip
    side: int = number(12, 2, 20, "Map side", "Nodes along each side of the map.", effect="restart", rare=True)
    parts: int = number(3, 1, 5, "Hit maps", "How many parts a word is cut into.", effect="restart", rare=True)
    hidden: int = number(64, 1, WIDEST, "Hidden units", "In the perceptron.", effect="restart", rare=True)
    step_size: float = number(
        0.02, 1e-5, 10, "Step size", "The perceptron's μ, which falls steadily to 0.", log=True, rare=True
    )
    softness: float = number(
        0.08, 1e-3, 10, "Softness", "T: how widely a frame lights the map. Frames have a variance of 1.",
        log=True, effect="restart", rare=True,
    )  # fmt: skip
    vary: bool = option(True, "Vary the words", "Clip, warp and tint a word a little each time it is shown.", rare=True)
    map_steps: int = number(
        1_000, 1, 100_000, "Map steps", "How long the map learns, at 40 frames a step.",
        log=True, effect="restart", rare=True,
    )  # fmt: skip
    passes: int = number(16, 1, 200, "Passes", "How often the perceptron is shown each word.", rare=True)


@dataclass(frozen=True, eq=False)
class Utterances:
    paths: Sequence[Floats]
    """Each has a row a frame. Over all of them, frames should have mean 0 and a total variance of 1."""
    words: Ints
    vocabulary: int
    """How many words there are to choose from."""
    features: int = 1
    """The width of a frame, if there are no paths to show it."""
    steady: int | None = None
    """How many of the first features another voice would shift. By default, all."""

    @cached_property
    def frames(self) -> Floats:
        return np.vstack(self.paths) if len(self.paths) else np.empty((0, self.features))


class ReaderState(State):
    map: SomState
    perceptron: MlpState
    utterance: int = Field(default=-1, ge=-1)
    """The one that the perceptron saw last."""


class WordReader(Learner[ReaderParams, ReaderState]):
    """A step shows the map 40 frames, drawn from all the words. Once the map is done, it shows the MLP a word."""

    def __init__(self, params: ReaderParams, utterances: Utterances, seed: int = 0) -> None:
        self.utterances = utterances
        lattice = SomParams(
            lattice="hex", rows=params.side, cols=params.side, radius=params.radius, final_radius=0.5,
            final_step_size=0.01, cooling=params.map_steps * FRAMES_A_STEP,
        )  # fmt: skip
        self._som = Som(lattice, utterances.frames, seed=seed)
        layers = MlpParams(hidden=(params.hidden,), activation="relu", order="cyclic")
        # Its rows are slots, filled afresh before each is shown.
        slots = np.zeros((_LESSON, params.parts * params.side**2))
        self._mlp = Mlp(layers, slots, np.arange(_LESSON) % max(utterances.vocabulary, 2), seed, classify=True)
        super().__init__(params, utterances.frames, seed=seed)

    def start(self) -> ReaderState:
        return ReaderState(map=self._som.state, perceptron=self._mlp.state)

    @property
    def som(self) -> Som:
        self._som.state = self.state.map
        return self._som

    @property
    def mlp(self) -> Mlp:
        self._mlp.state = self.state.perceptron
        return self._mlp

    @property
    def mapped(self) -> bool:
        return self.state.map.step >= self.params.map_steps * FRAMES_A_STEP

    @property
    def words_to_show(self) -> int:
        return max(self.params.passes * len(self.utterances.words), FEWEST_WORDS)

    def needs(self) -> str | None:
        return None if len(set(self.utterances.words.tolist())) > 1 else "Record at least two different words."

    def take_steps(self, count: int) -> int:
        state, som = self.state, self.som
        taken = min(count, max(self.params.map_steps - state.map.step // FRAMES_A_STEP, 0))
        som.advance(taken * FRAMES_A_STEP)
        while taken < count and state.outcome == "running":
            seen = state.perceptron.seen
            lesson = min(count - taken, _LESSON - seen % _LESSON, self.words_to_show - seen)
            taken += self._teach(lesson) if lesson > 0 else 1
            if state.perceptron.outcome != "running":
                state.outcome = "diverged"
            elif state.perceptron.seen >= self.words_to_show:
                state.outcome = "converged"
        return taken

    def _teach(self, count: int) -> int:
        mlp, words, first = self.mlp, self.utterances.words, self.state.perceptron.seen
        chosen = [sample_index(SHUFFLED, self.seed, turn, len(words)) for turn in range(first, first + count)]
        slots = slice(first % _LESSON, first % _LESSON + count)
        hits = [self._varied_hits(utterance, turn) for turn, utterance in enumerate(chosen, first)]
        mlp.features[slots], mlp.targets[slots] = _inputs(np.array(hits)), mlp.targets_of(words[chosen])
        left = 1 - (first - first % _LESSON) / self.words_to_show
        mlp.params = mlp.params.model_copy(update={"step_size": self.params.step_size * left})
        taken = mlp.advance(count)
        self.state.utterance = chosen[taken - 1] if taken else -1
        return max(taken, 1)

    def _varied_hits(self, utterance: int, turn: int) -> Floats:
        path = self.utterances.paths[utterance]
        if not self.params.vary:
            return self.hits(path)
        random = np.random.default_rng([self.seed, turn])
        head, tail = (int(_CLIP * len(path) * share**2) for share in random.random(2))
        varied = path[head : len(path) - tail].copy()
        steady = varied[:, : self.utterances.steady]
        steady += random.normal(0, _TINT / np.sqrt(path.shape[1]), steady.shape[1])
        return self.hits(varied, warp=float(np.exp(random.normal(0, _WARP))))

    def winners(self, path: Floats) -> Ints:
        return self.som.track(path)[0] if self.params.search == "local" else self._nearness(path).argmax(axis=1)

    def _nearness(self, path: Floats) -> Floats:
        """−‖x − w‖² for every frame and node, less the ‖x‖² that all nodes share."""
        w = self.state.map.columns
        nearness = path @ w
        nearness -= 0.5 * np.einsum("ij,ij->j", w, w)
        return np.multiply(nearness, 2, out=nearness)

    def hits(self, path: Floats, warp: float = 1.0) -> Floats:
        """A row for each part of the word, and a column for each node."""
        nearness, parts = self._nearness(path), self.params.parts
        if self.params.search == "local":
            winners = self.winners(path)
            measured = np.column_stack([winners, self.som.grid.neighbors[winners]])
            rows, everywhere, nearness = np.arange(len(path))[:, None], nearness, np.full_like(nearness, -np.inf)
            nearness[rows, measured] = everywhere[rows, measured]
        nearness -= nearness.max(axis=1, keepdims=True)
        # Single precision makes exp fast, as long as its results are not vanishingly small.
        light = np.exp(np.maximum(nearness / self.params.softness, -30, dtype=np.float32))
        # Neighboring parts share a frame, so that a little hesitation changes the maps only a little.
        place = ((np.arange(len(path)) + 0.5) / len(path)) ** warp * parts - 0.5
        shares = np.maximum(1 - np.abs(np.minimum(np.maximum(place, 0), parts - 1) - np.arange(parts)[:, None]), 1e-9)
        return np.asarray((shares / (light.sum(axis=1) * shares.sum(axis=1, keepdims=True))) @ light)

    def read(self, hits: Floats) -> Floats:
        """For the hit maps of each of several utterances, the probability of each word."""
        outputs = self.mlp.outputs(_inputs(hits))
        return np.hstack([1 - outputs, outputs]) if outputs.shape[1] == 1 else outputs

    def describe(self) -> str:
        if self.state.outcome == "diverged":
            return f"The step size {self.params.step_size:g} overshoots, so the perceptron blew up. Try 0.02."
        if self.state.outcome == "converged":
            return "Training is done."
        return "The perceptron is learning to read paths." if self.mapped else "The map is sorting the sounds."

    def indices_fit(self, state: ReaderState) -> bool:
        parts = self._som.indices_fit(state.map) and self._mlp.indices_fit(state.perceptron)
        return parts and state.utterance < len(self.utterances.words)


def _inputs(hits: Floats) -> Floats:
    """Roots keep a long vowel from drowning a short consonant. The rest brings them near to mean 0."""
    return 4 * (np.sqrt(hits.reshape(len(hits), -1)) - 0.05)
