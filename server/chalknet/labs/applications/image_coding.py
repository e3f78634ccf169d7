"""Image coding: GHA learns a few masks from a photograph's blocks, and the photograph is rebuilt from them."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.data import photos
from chalknet.data.dataset import Dataset
from chalknet.data.media import Media
from chalknet.data.photos import BLOCK, WHITE
from chalknet.errors import InputError
from chalknet.labs.edits import SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.presets import Experiment
from chalknet.labs.view import View
from chalknet.learners.learner import Status
from chalknet.learners.params import Params, number, option
from chalknet.learners.pca import PCA, PCAParams
from chalknet.learners.spectrum import facing
from chalknet.learners.transform_coding import Coded, code, psnr
from chalknet.picture import (
    Action,
    AnyMark,
    Axis,
    Boxes,
    Card,
    Field,
    Panel,
    Picture,
    Readout,
    Rule,
    Text,
    Tiles,
    bare,
    figure,
    tex_vector,
    tint,
)
from chalknet.picture.coarse import shrunk, with_fewer_shades

PIXELS = BLOCK * BLOCK
MASKS_A_ROW = 16
COARSE_SIDE = 128
"""Below full detail, a photograph is shown with no more pixels than a square of this side."""
GHA = {"method": ("gha",)}
RULE = r"\Delta \mathbf w_j = " + tint("update", r"\mu\, y_j \bigl(\mathbf x - \sum_{k \le j} y_k \mathbf w_k\bigr)")
REBUILD = r"\mathbf z = \bar{\mathbf x} + \sum_j \hat y_j\, \mathbf w_j"


class Settings(Params):
    photo: Literal["camera", "grass", "own"] = option(
        "camera", "Picture", "What is coded.", effect="restart", names={"own": "yours"}
    )
    components: int = number(
        8, 1, PIXELS, "Masks", "How many numbers describe a block of 64 pixels.", log=True, effect="restart"
    )
    quantum: float = number(
        16.0, 0, 2_048, "Quantizer step", "Δ: each number is rounded to a multiple of this, in gray levels.",
        log=True, slider=(1, 512), zero="off",
    )  # fmt: skip
    method: Literal["gha", "svd"] = option(
        "gha", "Rule", "GHA learns a block at a time; SVD solves in one step.",
        effect="restart", names={"gha": "GHA", "svd": "SVD"},
    )  # fmt: skip
    step_size: float = number(
        0.05, 1e-6, 100, "Step size", "μ at the start, as a share of the power that reaches each unit.",
        log=True, slider=(0.002, 5), when=GHA,
    )  # fmt: skip
    teacher: Literal["same", "camera", "grass"] = option(
        "same", "Learn from", "The picture whose blocks train the masks.", effect="restart"
    )
    decay: float = number(
        2_000.0, 0, 1e9, "Halves after", "τ in μ / (1 + t/τ), in blocks. 0 keeps the step constant.",
        log=True, slider=(10, 10_000), when=GHA, rare=True,
    )  # fmt: skip
    side: int = number(
        256, 256, 512, "Longest side", "A larger picture is shrunk to this many pixels.", effect="restart", rare=True
    )


def _by_svd() -> dict[str, float]:
    lab = ImageCoding.start(method="svd")
    lab.learner.advance(1)
    return lab.measure()


class ImageCoding(Lab[Settings, PCA]):
    id = "image-coding"
    title = "Image coding"
    summary = (
        "A photograph is cut into blocks of 8×8 pixels, and Hebbian units learn the few masks that describe them "
        "best. Sending only each block's rounded overlaps with the masks takes a small share of the bits."
    )
    position = 4
    Settings = Settings
    unit = "block"
    speed = 40.0
    steps = 20_000
    score = "psnr"
    experiments = (
        Experiment(
            title="One mask",
            question="Each block may send only one number. Which mask will the unit learn?",
            answer="A flat one, which measures brightness: that is how blocks differ most. The picture is a mosaic.",
            choices=("A flat one", "An edge", "A checkerboard"),
            correct=0,
            settings={"components": 1},
            steps=2_000,
            check=lambda lab: abs(lab.learner.components.sum()) / BLOCK > 0.99,
        ),
        Experiment(
            title="Borrowed masks",
            question="The masks learn from grass, and then code the cameraman. How much worse is the picture?",
            answer="Only about 2 dB. Most photographs teach similar masks, which is why JPEG can use fixed ones.",
            choices=("A little", "Much worse", "Unrecognizable"),
            correct=0,
            settings={"teacher": "grass"},
            steps=20_000,
            check=lambda lab: 1.5 < _by_svd()["psnr"] - lab.measure()["psnr"] < 2.5,
        ),
        Experiment(
            title="Coarse rounding",
            question="The quantizer's step is four times as large. What happens to the bits and the quality?",
            answer="The bits fall by about half, for under 1.5 dB. Steps appear in the sky first.",
            choices=("Both collapse", "Half the bits, a little worse", "Neither changes"),
            correct=1,
            settings={"quantum": 64.0},
            steps=10_000,
            check=lambda lab: (
                0.4 < lab.measure()["bits_per_pixel"] / _by_svd()["bits_per_pixel"] < 0.6
                and lab.measure()["psnr"] > _by_svd()["psnr"] - 1.5
            ),
        ),
        Experiment(
            title="Grass",
            question="Eight masks served the cameraman well. Will they do as well on grass?",
            answer="No: more bits buy a blur, over 4 dB worse. Fine texture spreads its variance over all 64 masks.",
            choices=("Better", "About the same", "Much worse"),
            correct=2,
            settings={"photo": "grass"},
            steps=10_000,
            fails=True,
            check=lambda lab: (
                lab.measure()["psnr"] < _by_svd()["psnr"] - 4
                and lab.measure()["bits_per_pixel"] > _by_svd()["bits_per_pixel"]
            ),
        ),
    )

    @classmethod
    def check(cls, data: Dataset) -> None:
        if len(data):
            photos.check(data)

    @cached_property
    def pixels(self) -> Floats:
        if self.settings.photo != "own":
            return photos.bundled(self.settings.photo, self.settings.side)
        return photos.fitted(self.data.x, self.settings.side) if len(self.data) else np.empty((0, 0))

    @cached_property
    def blocks(self) -> Floats:
        return photos.to_blocks(self.pixels)

    def build(self) -> PCA:
        settings, blocks = self.settings, self.blocks
        if settings.teacher != "same" and len(blocks):
            blocks = photos.to_blocks(photos.bundled(settings.teacher, settings.side))
        shared = settings.model_dump(include={"method", "components", "step_size", "decay"})
        return PCA(PCAParams(**shared), blocks, seed=self.seed)

    def receive(self, name: str, media: Media) -> Sequence[Dataset | SetValues]:
        if name != "picture" or media.values.ndim != 2:
            raise InputError("This lab takes a picture.")
        return [photos.as_data(media.values), SetValues(values={"photo": "own"})]

    def pace(self) -> float:
        """The first mask takes tens of blocks, and the last takes thousands."""
        return min(1 + self.step / 50, 50)

    @property
    def pass_steps(self) -> int:
        return max(len(self.learner.x), 1)

    @property
    def status(self) -> Status:
        status = self.learner.status
        if status.kind == "waiting":
            alike = "All of this picture's blocks are alike, so there is nothing to learn. Open another."
            return Status("waiting", alike if len(self.blocks) else "Open a picture to start.")
        if status.kind == "running" and self.settings.method == "gha":
            return Status("running", "Each mask learns from what the masks before it leave unexplained.")
        return status

    def _coded(self, masks: Floats) -> Coded:
        # A finer step than this would only make the table of symbols huge.
        quantum = self.settings.quantum and max(self.settings.quantum, 0.05)
        return code(self.blocks, self.learner.mean, masks, quantum)

    @cached_property
    def _eigenvectors(self) -> Floats:
        return self.learner.spectrum.axes[: self.settings.components]

    @cached_property
    def _svd_psnr(self) -> float:
        return psnr(self.blocks, self._coded(self._eigenvectors).blocks, WHITE)

    def measure(self) -> dict[str, float]:
        if self.learner.needs():
            return {}
        coded = self._coded(self.learner.components)
        return {
            "psnr": psnr(self.blocks, coded.blocks, WHITE),
            "svd_psnr": self._svd_psnr,
            "bits_per_pixel": float(coded.bits.sum()) / PIXELS,
        }

    def report(self) -> Mapping[str, ArrayLike]:
        return {"components": self.learner.components, "mean": self.learner.mean}

    def draw(self, view: View) -> Picture:
        actions = [Action("picture", "Open a picture", kind="image")]
        if self.learner.needs():
            empty = Panel(
                "rebuilt",
                "Rebuilt from the masks",
                bare(),
                bare(),
                [Text([[0.5, 0.5]], ["Nothing to code yet"])],
                place="stage",
            )
            return Picture([empty], Card(self.status.message, [RULE, REBUILD]), actions=actions)
        masks, settings, metrics = self.learner.components, self.settings, view.metrics
        coded = self._coded(masks)
        sample = self.learner.state.sample if settings.teacher == "same" else -1
        rebuilt = photos.from_blocks(coded.blocks, self.pixels.shape)
        rate, credit = metrics["bits_per_pixel"], photos.CREDITS.get(settings.photo, "Your picture, in gray.")
        panels = [
            self._photo("rebuilt", f"Rebuilt: {rate:.2f} bits a pixel", rebuilt, sample, view, self._cost(rate)),
            self._photo("original", "Original: 8 bits a pixel", self.pixels, sample, view, credit),
            self._masks(masks, coded.bits),
            self._quality(view),
            self._block(max(sample, 0), coded),
        ]
        readouts = [
            Readout("PSNR", f"{figure(metrics['psnr'])} dB"),
            Readout("With the SVD", f"{figure(metrics['svd_psnr'])} dB", "theory"),
            Readout("Bits a pixel", f"{rate:.2f}"),
        ]
        return Picture(panels, self._card(coded, sample), readouts, actions)

    def _cost(self, rate: float) -> str:
        if not self.settings.quantum:
            return "Unrounded, each number takes 32 bits."
        return f"{rate * self.pixels.size / 8:,.0f} bytes at best, plus the masks."

    def _photo(self, id: str, title: str, pixels: Floats, sample: int, view: View, note: str) -> Panel:
        rows, columns = pixels.shape
        factor = next((each for each in (1, 2, 4) if pixels.size / each**2 <= COARSE_SIDE**2), BLOCK)
        shown = shrunk(pixels, factor if view.detail < 1 else 1)
        marks: list[AnyMark] = [
            Field(shown[::-1], (0, columns, 0, rows), palette="photo", low=0, high=WHITE, smooth=False)
        ]
        if sample >= 0:
            down, across = (BLOCK * place for place in divmod(sample, columns // BLOCK))
            corners = [[across, rows - down - BLOCK, across + BLOCK, rows - down]]
            marks.append(Boxes(corners, role="update", fill=0, width=2.5))
        panel = Panel(id, title, bare(0, columns), bare(0, rows), marks, place="stage", equal=True, note=note)
        return with_fewer_shades(panel, view.detail, 36)

    def _masks(self, masks: Floats, bits: Floats) -> Panel:
        row, column = np.divmod(np.arange(len(masks)), MASKS_A_ROW)
        xy, rows = np.column_stack([column, -row]), int(row[-1]) + 1
        tips = [f"mask {index + 1}: {cost:.1f} bits a block" for index, cost in enumerate(bits)]

        def tiles(places: Floats, vectors: Floats, **style: Any) -> Tiles:
            squares = vectors.reshape(-1, BLOCK, BLOCK)[:, ::-1]
            return Tiles(places, squares, (0.9, 0.9), smooth=False, full=0.2, **style)

        marks: list[AnyMark] = [tiles(xy, masks, tips=tips)]
        x, y = bare(-0.5, min(len(masks), MASKS_A_ROW) - 0.5), bare(0.5 - rows, 0.5)
        if rows == 1:
            marks.append(tiles(xy - [0, 1], facing(self._eigenvectors, masks), role="theory", width=2))
            marks.append(Text(np.add(xy, [0, 0.68]), [f"{cost:.1f}" for cost in bits], size=12))
            y = Axis("", -1.5, 0.85, ticks=[(0.68, "bits"), (0, "learned"), (-1, "SVD")])
        return Panel("masks", "The masks", x, y, marks, place="below")

    def _quality(self, view: View) -> Panel:
        best = Rule("y", self._svd_psnr, role="theory", label="SVD")
        top = 10 * math.ceil(max(self._svd_psnr, view.metrics["psnr"]) / 10 + 0.2)
        return view.curves("Quality", "PSNR (dB)", {"psnr": ("", "ink")}, unit="blocks", top=top, marks=(best,))

    def _block(self, sample: int, coded: Coded) -> Panel:
        squares = np.reshape([self.blocks[sample], coded.blocks[sample]], (2, BLOCK, BLOCK))[:, ::-1]
        tiles = Tiles([[0, 0], [1, 0]], squares, (0.9, 0.95), palette="photo", low=0, high=WHITE, smooth=False,
                      role="update", width=2)  # fmt: skip
        names = Text([[0, -0.6], [1, -0.6]], ["x, original", "z, rebuilt"])
        return Panel("block", "One block", bare(-0.5, 1.5), bare(-0.7, 0.5), [tiles, names], equal=True, height=0.7)

    def _card(self, coded: Coded, sample: int) -> Card:
        learning = self.settings.method == "gha"
        rule = RULE if learning else r"\mathbf R\, \mathbf w_j = \lambda_j \mathbf w_j"
        if sample < 0:
            return Card(
                "A block is sent as its rounded overlaps with the masks, and rebuilt from them.", [rule, REBUILD]
            )
        sent = r"\hat{\mathbf y} = " + tint("update", tex_vector(coded.overlaps[sample], 0, most=5))
        return Card(
            "The marked block pulled on every mask. It is sent as these rounded overlaps.", [rule, sent, REBUILD]
        )
