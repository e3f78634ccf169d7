"""The lattice in the data's space, with the winner and its neighborhood lit, beside the schedules."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats, Ints
from chalknet.errors import InputError
from chalknet.labs.edits import Handle
from chalknet.labs.lab import Lab
from chalknet.labs.stage import MOST_DRAWN
from chalknet.labs.unsupervised.som.maps import MOST_DOTTED, Maps, image_side, is_color, node_colors
from chalknet.labs.unsupervised.som.measures import flipped_share, tour, tour_length
from chalknet.labs.unsupervised.som.setups import EXPERIMENTS, PRESETS, Settings, Shading
from chalknet.labs.view import View
from chalknet.learners.nearest import Search
from chalknet.learners.som import Som
from chalknet.picture import (
    Action,
    AnyMark,
    Arrows,
    Axis,
    Card,
    Lattice,
    Lines,
    Panel,
    Picture,
    Points,
    Readout,
    Rule,
    figure,
    graph,
    percent,
    tex,
    tex_vector,
    tint,
)

RULE = r"\mathbf w_j \leftarrow \mathbf w_j + " + tint("update", r"\mu\, h_j\, (\mathbf x - \mathbf w_j)")
BELL = tint("update", "h_j") + r" = \exp(-\|\mathbf r_j - \mathbf r_c\|^2 / 2\sigma^2)"

MOVED = "The nearest node c moves toward the ringed sample, and its neighbors follow."

MOST_CITIES = 300
_MEASURING_BUDGET = 30_000_000
"""Points × nodes × features: a few milliseconds."""
_MOST_LIT = 600


class SomLab(Lab[Settings, Som]):
    id = "som"
    title = "Self-organizing map"
    summary = (
        "Each point pulls the nearest node of a lattice toward it, and that node's neighbors come along. "
        "From nothing more, a crumpled mesh unfolds into an orderly map of the data."
    )
    position = 5
    Settings = Settings
    tasks = ("points",)
    most_features = 512
    speed = 900.0
    score = "quantization_error"
    scale_free = True
    presets = PRESETS
    experiments = EXPERIMENTS

    def build(self) -> Som:
        return Som(self.settings, self.samples.x, seed=self.seed)

    def pace(self) -> float:
        """The first hundred samples smooth out the crumple, so they take seconds. Then the pace picks up."""
        hundreds = self.learner.state.clock / 100
        return min(max(1 + hundreds, 2 * hundreds**2.5) / 45, 1.0)

    @cached_property
    def _judged(self) -> Ints:
        """The training samples that errors and hits are counted on: all, unless that would be slow."""
        count, width = self.samples.x.shape
        most = int(np.clip(_MEASURING_BUDGET // (self.learner.grid.size * (width + 4)), 50, 50_000))
        return (
            np.sort(np.random.default_rng(0).choice(count, most, replace=False)) if count > most else np.arange(count)
        )

    @cached_property
    def _search(self) -> Search:
        return Search(self.samples.x[self._judged])

    @property
    def _nodes(self) -> Floats:
        """The weights in the user's units."""
        return self.samples.inputs.to_user(self.learner.weights)

    @property
    def _tours(self) -> bool:
        return self.settings.lattice == "ring" and 3 <= len(self._judged) == len(self.samples.x) <= MOST_CITIES

    def measure(self) -> dict[str, float]:
        learner, grid, x = self.learner, self.learner.grid, self.samples.x[self._judged]
        if not len(x):
            return {}
        winners, runners_up = self._search.best_two(learner.weights)
        metrics = {
            "quantization_error": self._mean_distance(x, winners),
            "topographic_error": learner.topographic_error(winners, runners_up),
        }
        if len(held_out := self.samples.test_x[: len(x)]):
            metrics["test_quantization_error"] = self._mean_distance(held_out, learner.predict(held_out))
        if x.shape[1] == 2 and min(grid.rows, grid.cols) > 1:
            metrics["flipped_cells"] = flipped_share(learner.weights.reshape(grid.rows, grid.cols, 2))
        if self._tours:
            metrics["tour_length"] = tour_length(self.samples.inputs.to_user(x[tour(x, learner.weights, winners)]))
        return metrics

    def _mean_distance(self, x: Floats, winners: Ints) -> float:
        return float(np.linalg.norm((x - self.learner.weights[winners]) * self.samples.inputs.size, axis=1).mean())

    def report(self) -> Mapping[str, ArrayLike]:
        return {"weights": self._nodes.reshape(self.learner.grid.rows, self.learner.grid.cols, -1)}

    def outputs(self, x: Floats) -> Ints:
        return self.learner.predict(x)

    def handle(self, edit: Handle) -> None:
        learner, grid = self.learner, self.learner.grid
        if edit.name == "node" and edit.key < grid.size:
            # The neighbors come along, as if the mesh were cloth.
            shift = self.stage.lift([edit.x, edit.y]) - self.stage.lift(self.stage.project(learner.weights[edit.key]))
            learner.weights[:] += np.outer(grid.neighborhood(edit.key, grid.span / 7), shift)
        elif edit.name == "twist":
            sheet = learner.state.columns.reshape(-1, grid.rows, grid.cols)
            half = sheet[:, :, grid.cols // 2 :]
            half[:] = np.flip(half, axis=1 if grid.rows > 1 else 2).copy()
        elif edit.name == "reheat":
            learner.state.clock = 0
        else:
            raise InputError("There is no such node or button.")
        learner.state.sample = -1

    def draw(self, view: View) -> Picture:
        learner, state = self.learner, self.learner.state
        lit = state.sample >= 0 and self.settings.show_update
        h = learner.grid.neighborhood(state.winner, self._latest[1]) if lit else np.zeros(learner.grid.size)
        maps = Maps(learner.grid, self.data, state.winner if lit else None)
        panels = [replace(self._space(h, lit), width=0.6 if image_side(self.data) else 1.0), self._schedules()]
        if self._shading == "neighborhood":
            middle = learner.grid.rows // 2 * learner.grid.cols + learner.grid.cols // 2
            panels.append(
                maps.neighborhood(h if state.sample >= 0 else learner.grid.neighborhood(middle, self._latest[1]))
            )
        else:
            panels += [replace(self._map(maps), place="stage"), self._errors(view)]
            if self.settings.shading == "auto" and self._shading == "u_matrix" and len(self.data.features) <= 8:
                panels.append(replace(maps.planes(self._nodes, one_row=True), place="below"))
        actions = [Action("twist", "Twist"), Action("reheat", "Reheat")]
        return Picture(panels, self._card(), self._readouts(view), actions)

    @property
    def _latest(self) -> tuple[float, float]:
        """μ and σ of the step just taken."""
        return self.learner.schedule(max(self.learner.state.clock - 1, 0))

    @property
    def _shading(self) -> Shading:
        if self.settings.shading != "auto":
            return self.settings.shading
        if is_color(self.data) or image_side(self.data):
            return "weights"
        return "u_matrix" if len(self.data.features) > 3 else "neighborhood"

    def _map(self, maps: Maps) -> Panel:
        shading, learner = self._shading, self.learner
        if shading in ("weights", "planes"):
            return maps.weights(self._nodes) if shading == "weights" else maps.planes(self._nodes)
        labeled = self.data.task == "classes"
        if shading == "u_matrix" and not (labeled and self.settings.shading == "auto"):
            return maps.u_matrix(learner.u_matrix())
        winners = self._search.winners(learner.weights)
        classes = self.samples.d[self._judged].astype(np.int64)
        if shading == "u_matrix":
            return maps.u_matrix(learner.u_matrix(), maps.majorities(winners, classes))
        if shading == "labels" and labeled:
            return maps.labels(winners, classes)
        hits = maps.hits(winners)
        return hits if shading == "hits" else replace(hits, note=f"These points have no labels. {hits.note}")

    @property
    def _is_solid(self) -> bool:
        return self.settings.solid and len(self.data.features) == 3 and self.settings.across < 0

    @property
    def _is_tinted(self) -> bool:
        """Nodes wear the color of their place on the lattice, unless color already means something else."""
        return self._shading == "neighborhood" and self.data.task == "points" and self.learner.grid.size <= MOST_DOTTED

    def _space(self, h: Floats, lit: bool) -> Panel:
        learner, state, grid = self.learner, self.learner.state, self.learner.grid
        place = self.samples.inputs.to_user if self._is_solid else self.stage.project
        nodes, crowding = place(learner.weights), max(grid.size / 256, 1) ** 0.3
        points = self._solid_points if self._is_solid else self._flat_points
        # A crowd of points is a backdrop. A few would vanish under the nodes that settle on them.
        few = len(self.data) <= MOST_CITIES and self._is_tinted
        marks = [] if few else [*points]
        if self._tours and state.clock >= self.settings.cooling:
            order = tour(learner.x, learner.weights, self._search.winners(learner.weights))
            marks.insert(
                0, Lines(place(learner.x[order]), closed=True, role="theory", width=7, opacity=0.3, legend="tour")
            )
        near = np.flatnonzero(h > 0.05)
        # A fixed lottery thins a large neighborhood without making it flicker or stripe.
        near = near[near * 0.6180339887498949 % 1 * len(near) < _MOST_LIT]
        marks.append(
            Points(nodes[near], sizes=13 / crowding * h[near] ** 0.7, shape="dot", role="update", opacity=0.35)
        )
        marks.append(
            Lattice(
                nodes.reshape(grid.rows, grid.cols, -1),
                joined="square" if grid.topology == "chain" else grid.topology,
                width=(2.2 if grid.rows == 1 else 1.25) / crowding,
                size=2.4 / crowding if grid.size <= MOST_DOTTED else 0,
                opacity=0.75 if self._is_tinted else 1.0,
                drag="" if self._is_solid else "node",
            )
        )
        if self._is_tinted:
            marks.append(Points(nodes, colors=node_colors(grid), size=4.6 / crowding, shape="dot"))
        if few:
            marks += points
        if lit:
            before, after, sample = place(
                np.array([state.before, learner.weights[state.winner], learner.x[state.sample]])
            )
            marks += [
                Arrows([before], [sample], role="update", width=2),
                Points([after], shape="dot", size=6, role="update", legend="winner"),
                Points([sample], shape="ring", size=11, role="update", legend="sample x"),
            ]
        if not self._is_solid:
            return self.stage.panel(marks)
        spread = self.data.spread
        x, y, z = (Axis(name, spread.low[i], spread.high[i]) for i, name in enumerate(self.data.features))
        return Panel("space", "", x, y, marks, z=z, place="stage", note=f"Drag to turn. {self.samples.note}".strip())

    @cached_property
    def _flat_points(self) -> list[AnyMark]:
        backdrop = len(self.data) > MOST_CITIES
        role = "class1" if self.learner.grid.size > MOST_DOTTED else "before" if backdrop else "ink"
        return self.stage.points(opacity=0.55 if backdrop else 1.0, role=role)

    @cached_property
    def _solid_points(self) -> list[AnyMark]:
        rows = slice(None, None, len(self.data) // (MOST_DRAWN + 1) + 1)
        x = self.data.x[rows]
        if is_color(self.data):
            return [Points(x, colors=np.clip(255 * x, 0, 255), size=3, shape="dot")]
        classes = self.data.d[rows] if self.data.task == "classes" else None
        return [Points(x, classes=classes, role="before", size=2.2 if len(x) > MOST_CITIES else 4, opacity=0.5)]

    @cached_property
    def _cooling(self) -> tuple[Floats, Floats]:
        """Clocks, and μ and σ at each as shares of their starting values."""
        clocks = np.unique(np.ceil(np.linspace(0, 1.2, 49) * self.settings.cooling))
        values = np.array([self.learner.schedule(clock) for clock in clocks])
        return clocks, values / np.maximum(values[0], 1e-300)

    def _schedules(self) -> Panel:
        clocks, shares = self._cooling
        now, (mu, sigma) = min(self.learner.state.clock, clocks[-1]), self._latest
        heights = [np.interp(now, clocks, column) for column in shares.T]
        marks: list[AnyMark] = [
            Rule("x", float(now), role="before", width=1),
            graph(clocks, shares[:, 0], legend=f"step size μ = {figure(mu, 2)}"),
            graph(clocks, shares[:, 1], role="update", legend=f"neighborhood σ = {figure(sigma, 2)}"),
            Points([[now, heights[0]]], shape="dot", size=4.5),
            Points([[now, heights[1]]], shape="dot", size=4.5, role="update"),
        ]
        y = Axis("", 0, 1.05, ticks=[(0, "0"), (0.5, "half"), (1, "start")])
        return Panel("schedules", "Cooling", Axis("samples", 0, clocks[-1], whole=True), y, marks)

    def _errors(self, view: View) -> Panel:
        return view.curves(
            "Quantization error",
            "distance to the winner",
            {"quantization_error": ("", "ink"), "test_quantization_error": ("held out", "class1")},
            unit="samples",
        )

    def _card(self) -> Card:
        state, (mu, _) = self.learner.state, self._latest
        if state.sample < 0:
            waiting = self.learner.needs()
            return Card(waiting or "The node c nearest to a sample wins, and takes its neighbors along.", [RULE, BELL])
        old, new = self.samples.inputs.to_user(np.array([state.before, self.learner.weights[state.winner]]))
        if len(old) > 2:
            k = int(np.abs(state.before - self.learner.weights[state.winner]).argmax())
            most_moved = rf"w_{{c,{k + 1}}}: {tint('before', tex(old[k]))} \to {tex(new[k])}"
            return Card(MOVED, [RULE, BELL, most_moved])
        gap = self.samples.inputs.to_user(self.learner.x[state.sample]) - old
        pull = tint("update", rf"{tex(mu)}\,{tex_vector(gap)}")
        numbers = [f"{tint('before', tex_vector(old))} + {pull}", rf"= {tex_vector(new)} = \mathbf w_c"]
        return Card(MOVED, [RULE, BELL, *numbers])

    def _readouts(self, view: View) -> list[Readout]:
        metrics, about = view.metrics, "≈" * (len(self._judged) < len(self.samples.x))
        if not metrics:
            return []
        readouts = [
            Readout("Quantization", about + figure(metrics["quantization_error"], 2)),
            Readout("Topographic", about + percent(metrics["topographic_error"])),
        ]
        if "flipped_cells" in metrics:
            flipped = metrics["flipped_cells"]
            readouts.append(Readout("Flipped", percent(flipped), "alert" if flipped > 0.15 else "ink"))
        if "tour_length" in metrics:
            readouts.append(Readout("Tour", figure(metrics["tour_length"]), "theory"))
        return readouts
