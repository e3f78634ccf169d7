"""Voronoi cells, spokes from points to centers, and the trail that each center leaves."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats, Ints
from chalknet.errors import InputError
from chalknet.labs.edits import Handle
from chalknet.labs.lab import Lab
from chalknet.labs.unsupervised.kmeans.setups import EXPERIMENTS, PRESETS, Settings
from chalknet.labs.view import View
from chalknet.learners.kmeans import KMeans, KMeansParams
from chalknet.learners.learner import Status
from chalknet.picture import (
    AnyMark,
    Arrows,
    Axis,
    Card,
    Lines,
    Panel,
    Picture,
    Points,
    Readout,
    Rule,
    bars,
    figure,
    polygons,
    round_up,
    segments,
    tex,
    tex_vector,
    tint,
)
from chalknet.picture.motion import eased
from chalknet.picture.voronoi import voronoi_cells

ASSIGN = r"j(\mathbf x) = \arg\min_j \|\mathbf x - \mathbf c_j\|"
MOVE = r"\mathbf c_j \leftarrow \text{mean of its points}"
PULL = r"\mathbf c_j \leftarrow \mathbf c_j + " + tint("update", r"\mu\,(\mathbf x - \mathbf c_j)")

_RESTARTS = 5
_RESTART_BUDGET = 60_000
"""Points × centers × features, beyond which the restarts would hold up a drag."""
_MOST_SPOKES = 800


class KMeansLab(Lab[Settings, KMeans]):
    id = "kmeans"
    title = "k-means"
    summary = (
        "Each point joins its nearest center, and each center moves to the mean of its points. "
        "Neither step can raise the distortion, so it always settles, though not always in the best place."
    )
    position = 4
    Settings = Settings
    colors_classes = False
    tasks = ("points",)
    presets = PRESETS
    experiments = EXPERIMENTS
    unit = "step"
    speed = 1.5
    score = "distortion"
    animated = True
    scale_free = True

    def build(self) -> KMeans:
        learner, first = KMeans(self.settings, self.samples.x, seed=self.seed), self.settings.first_centers
        if first:
            if len(first) != learner.state.centers.size:
                raise InputError(f"first_centers needs k × features = {learner.state.centers.size} numbers.")
            for center, position in enumerate(np.reshape(first, (self.settings.k, -1))):
                learner.place(center, self.samples.inputs.to_learner(position))
        return learner

    @property
    def _online(self) -> bool:
        return self.settings.method == "online"

    def pace(self) -> float:
        """A sample does far less than half a pass, and less still as the centers settle."""
        return min(4 + self.step / 4, 60.0) if self._online else 1.0

    def events(self) -> int:
        return self.step // self._pass_length

    def steps_to_event(self) -> int:
        return self._pass_length - self.step % self._pass_length

    @property
    def _pass_length(self) -> int:
        return max(len(self.samples.x), 1) if self._online else 2

    def _owners(self) -> Ints:
        """The clusters that the distortion is counted on: as last assigned, or else by the nearest center."""
        state = self.learner.state
        return state.owners if state.last in ("assigned", "moved") else self.learner.search.winners(state.centers)

    def measure(self) -> dict[str, float]:
        if self.learner.needs():
            return {}
        samples, centers, owners = self.samples, self.learner.state.centers, self._owners()
        by_feature = _mean_squares(samples.x, centers, owners)
        metrics = {
            "distortion": float(by_feature @ samples.inputs.size**2),
            "dead_centers": float(np.sum(np.bincount(owners, minlength=len(centers)) == 0)),
        }
        if samples.inputs.active:
            metrics["standardized_distortion"] = float(by_feature.sum())
        if len(samples.test_x):
            held_out = _mean_squares(samples.test_x, centers, self.learner.predict(samples.test_x))
            metrics["test_distortion"] = float(held_out @ samples.inputs.size**2)
        return metrics

    @cached_property
    def best_of_restarts(self) -> float | None:
        """The least distortion, in the learner's units, of several batch runs from well-spread seeds."""
        x, k = self.samples.x, self.settings.k
        if self.learner.needs() or x.size * k > _RESTART_BUDGET or k > 20:
            return None
        rivals = [KMeans(KMeansParams(k=k), x, seed=seed) for seed in range(_RESTARTS)]
        for rival in rivals:
            rival.advance(60)
        return min(float(_mean_squares(x, rival.state.centers, rival.state.owners).sum()) for rival in rivals)

    def report(self) -> Mapping[str, ArrayLike]:
        return {"centers": self.samples.inputs.to_user(self.learner.state.centers)}

    def outputs(self, x: Floats) -> Ints:
        return self.learner.predict(x)

    def handle(self, edit: Handle) -> None:
        centers, stage = self.learner.state.centers, self.stage
        if edit.name != "center" or edit.key >= len(centers) or self.learner.needs():
            raise InputError("There is no such center.")
        off_the_plane = centers[edit.key] - stage.lift(stage.project(centers[edit.key]))
        self.learner.place(edit.key, stage.lift([edit.x, edit.y]) + off_the_plane)

    @property
    def status(self) -> Status:
        status = self.learner.status
        if status.kind == "converged" and not np.bincount(self._owners(), minlength=self.settings.k).all():
            return Status("converged", "Settled, but a dead center wins no point. Drag it toward the data.")
        return status

    def draw(self, view: View) -> Picture:
        if missing := self.learner.needs():
            return Picture([self.stage.panel(self.stage.points())], Card(missing, [ASSIGN, MOVE]))
        state, sizes = self.learner.state, np.bincount(self._owners(), minlength=self.settings.k)
        centers = state.centers
        if state.last == "moved":
            centers = state.before + eased(view.phase) * (centers - state.before)
        marks = [*self._cells(view, centers), *self._members(centers), *self._centers(centers, sizes)]
        note = "Colors are clusters; the targets are not used." if self.data.task != "points" else ""
        panels = [self.stage.panel(marks, note=note), self._distortion(view), self._sizes(sizes)]
        return Picture(panels, self._card(sizes), self._readouts(view))

    def _cells(self, view: View, centers: Floats) -> list[AnyMark]:
        """Only where the stage shows every feature: a slice of the cells would not match projected points."""
        width = centers.shape[1]
        if not self.settings.show_cells or width > 2:
            return []
        left, right, bottom, top = self.stage.window(view)
        corners = self.stage.lift([[left, bottom], [right, top]])
        flat = np.eye(width, 2)
        reach = float(np.abs(corners[1] - corners[0]).max()) or 1.0
        cells = voronoi_cells(centers @ flat, corners.mean(axis=0) @ flat, reach)
        outlines = [self.stage.project(cell[:, :width]) for cell in cells.values()]
        if width == 1:
            for outline, cell in zip(outlines, cells.values(), strict=True):
                outline[:, 1] = (bottom + top) / 2 + cell[:, 1] / reach * (top - bottom)
        return [
            polygons(outlines, classes=np.array(list(cells), int) % 10, fill=0.1, width=0),
            polygons(outlines, role="before", width=1.2),
        ]

    def _members(self, centers: Floats) -> list[AnyMark]:
        """The points in their centers' colors, gray until they are assigned."""
        held, owners = self.samples.held_out, np.full(len(self.data), -1)
        owners[~held] = self.learner.state.owners
        marks: list[AnyMark] = []
        for points in self.stage.points():
            assert isinstance(points, Points)
            xy, keys = np.asarray(points.xy), np.asarray(points.keys)
            rows = np.searchsorted(self.data.ids, keys)
            if points.hollow:
                owners[rows] = self.learner.predict(self.samples.inputs.to_learner(self.data.x[rows]))
            own = owners[rows]
            known = own >= 0
            if self.settings.show_spokes and not points.hollow and len(xy) <= _MOST_SPOKES:
                ends = self.stage.project(centers)[own[known]]
                marks.append(segments(xy[known], ends, classes=own[known] % 10, width=1, opacity=0.3))
            plain = replace(points, values=None, classes=None)
            marks.append(replace(plain, xy=xy[~known], keys=keys[~known], role="before", legend=""))
            marks.append(replace(plain, xy=xy[known], keys=keys[known], classes=own[known] % 10))
        return marks

    def _centers(self, centers: Floats, sizes: Ints) -> list[AnyMark]:
        state, project = self.learner.state, self.stage.project
        xy, dead = project(centers), sizes == 0
        marks: list[AnyMark] = []
        if not self._online:
            trails = np.concatenate([project(state.trail), xy[None]]).swapaxes(0, 1)
            marks.append(Lines(trails, width=2, opacity=0.55))
        if state.last == "moved":
            moved = (state.before != state.centers).any(axis=1)
            marks.append(Arrows(project(state.before[moved]), xy[moved], role="update"))
        elif state.last == "assigned" and state.outcome == "running":
            means = project(self.learner.means()[~dead])
            marks.append(Points(means, shape="cross", size=8, role="theory", legend="mean of its points"))
        elif state.last == "pulled":
            sample = self.stage.place(state.sample)
            marks.append(Arrows(project(state.before[[state.owners[state.sample]]]), sample, role="update", width=2))
            marks.append(Points(sample, shape="ring", size=13, role="update"))
        size = 12.0 if len(xy) <= 20 else 7.0
        tips = [f"center {center + 1}: {count:,} points" for center, count in enumerate(sizes)]
        marks.append(Points(xy, shape="dot", size=size, drag="center", tips=tips))
        marks.append(Points(xy, shape="dot", size=0.7 * size, classes=np.arange(len(xy)) % 10))
        if dead.any() and state.last != "seeded":
            labels = ["dead"] * min(int(dead.sum()), 5)
            marks.append(Points(xy[dead], shape="ring", size=1.5 * size, role="alert", labels=labels))
        return marks

    def _distortion(self, view: View) -> Panel:
        scaled, best = self.samples.inputs.active, self.best_of_restarts
        floor = () if best is None else (Rule("y", best, role="theory", label=f"best of {_RESTARTS} restarts"),)
        return view.curves(
            "Distortion, standardized" if scaled else "Distortion",
            "mean squared distance",
            {"standardized_distortion": ("", "ink")}
            if scaled
            else {"distortion": ("", "ink"), "test_distortion": ("held out", "class1")},
            unit="samples" if self._online else "half passes",
            marks=floor,
        )

    def _sizes(self, sizes: Ints) -> Panel:
        numbers = np.arange(len(sizes))
        x, y = Axis("center", 0.4, len(sizes) + 0.6, whole=True), Axis("points", 0, round_up(sizes.max()), whole=True)
        return Panel("sizes", "Cluster sizes", x, y, [bars(numbers + 1, sizes, classes=numbers % 10)], height=0.7)

    def _card(self, sizes: Ints) -> Card:
        state, to_user = self.learner.state, self.samples.inputs.to_user
        if state.last == "assigned":
            changed = {0: "None changed", 1: "One changed"}.get(state.switched, f"{state.switched:,} changed")
            return Card(f"Assign: each point joined its nearest center. {changed}.", [tint("update", ASSIGN), MOVE])
        if state.last == "moved":
            j = int(np.linalg.norm(state.centers - state.before, axis=1).argmax())
            old, new = (tex_vector(to_user(centers[j]), most=2) for centers in (state.before, state.centers))
            lines = [ASSIGN, tint("update", MOVE), rf"{tint('before', old)} \to {new}"]
            return Card(f"Move: center {j + 1} went farthest, to the mean of {sizes[j]:,} points.", lines)
        if state.last == "pulled":
            j = int(state.owners[state.sample])
            mu = f"1/{state.wins[j] + 1}" if self.settings.averaging else tex(self.settings.step_size)
            old, new = (tex_vector(to_user(centers[j]), most=2) for centers in (state.before, state.centers))
            lines = [PULL, rf"j = {j + 1}, \quad \mu = {tint('update', mu)}", rf"{tint('before', old)} \to {new}"]
            return Card("The nearest center wins the ringed sample, and moves toward it.", lines)
        if self._online:
            return Card("Each sample pulls its nearest center, and no other.", [ASSIGN, PULL])
        return Card("Two steps take turns: assign the points, then move the centers.", [ASSIGN, MOVE])

    def _readouts(self, view: View) -> list[Readout]:
        dead, state = round(view.metrics["dead_centers"]), self.learner.state
        readouts = [Readout("Distortion", figure(view.metrics["distortion"]))]
        if not self._online:
            readouts.append(Readout("Changed", f"{state.switched:,}"))
        return [*readouts, Readout("Dead", str(dead), "alert" if dead else "ink")]


def _mean_squares(x: Floats, centers: Floats, owners: Ints) -> Floats:
    """Each feature's part of the distortion."""
    gaps = x - centers.take(owners, axis=0)
    return np.einsum("ij,ij->j", gaps, gaps) / len(x)
