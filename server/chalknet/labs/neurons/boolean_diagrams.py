"""The diagrams beside the Boolean lab's square: the wiring, the truth table, every labeling, and Cover's count."""

import numpy as np

from chalknet.arrays import Flags, Floats
from chalknet.learners.census import Census
from chalknet.learners.dichotomies import Circuit, cover_count, factor_sets, signs_of
from chalknet.picture import AnyMark, Axis, Boxes, Panel, Points, Role, Rule, Text, bare, figure, graph
from chalknet.picture.network import diagram_of
from chalknet.picture.subscripts import numbered

MOST_THUMBNAILS = 32


def wiring(circuit: Circuit, inputs: int, *, solved: bool) -> Panel:
    diagram = diagram_of((len(circuit.layers[0]) - 1, *(layer.shape[1] for layer in circuit.layers)))
    weights = np.concatenate([layer.ravel() for layer in circuit.layers])
    sets = factor_sets(inputs)[: diagram.sizes[0]]
    names = ["".join(numbered("x", k) for k in chosen) for chosen in sets]
    fed, units = diagram.places[: len(names)], diagram.places[len(names) :]
    kinds = ["Σ" if circuit.model == "stacked" else "sgn"] * (len(units) - 1) + ["sgn"]
    biases = [f"b = {figure(bias, 2)}" for layer in circuit.layers for bias in layer[-1]]
    labels = [figure(weight, 2) for weight in weights[diagram.links[:, 0]]]
    depth, rows = len(circuit.layers), diagram.rows
    marks: list[AnyMark] = [
        diagram.edges(weights, labels=labels, full=1.5, width=5),
        Points(fed, shape="dot", size=6),
        Text(fed - [0.08 * depth, 0], names, align="right", size=15),
        Points(units, shape="dot", size=18, role="paper"),
        Points(units, shape="ring", size=18),
        Text(units, kinds),
        Text(units - [0, 0.1 * rows], biases),
    ]
    x = bare(-(0.2 + 0.06 * len(names[-1])) * depth, 1.25 * depth)
    title = "Wiring" if solved else "The closest wiring"
    return Panel("wiring", title, x, bare(-rows / 2, rows / 2), marks, place="stage")


def truth_table(census: Census, circuit: Circuit) -> Panel:
    places, signs = census.state.places, census.signs
    count, inputs = places.shape
    sums, heights = circuit.sums(places), -np.arange(count)
    wrong = sums * signs <= 0
    headings = [*(numbered("x", k) for k in range(inputs)), "wanted", "s", "y"]
    columns = np.append(0.7 * np.arange(inputs), 0.7 * inputs + np.array([0.5, 1.7, 2.6]))

    def column(index: int) -> Floats:
        return np.column_stack([np.full(count, columns[index]), heights])

    rows = np.column_stack([np.full(count, -0.4), heights - 0.45, np.full(count, columns[-1] + 0.4), heights + 0.45])
    marks: list[AnyMark] = [
        Boxes(rows[wrong], role="alert", fill=0.12),
        Text([(x, 1) for x in columns], headings, role="before"),
        *(Text(column(k), ["+1" if value > 0 else "−1" for value in places[:, k]]) for k in range(inputs)),
        Points(column(-3), classes=signs > 0, size=6, tap="relabel"),
        Text(column(-2), [figure(s, 2) for s in sums]),
        Points(column(-1), classes=sums > 0, size=6),
    ]
    return Panel("table", "Truth table", bare(-0.5, columns[-1] + 0.5), bare(0.4 - count, 1.6), marks)


def gallery(census: Census) -> Panel:
    state, solvable = census.state, census.solvable
    total = len(state.seen)
    across = 8 if total <= 16 else 16 if total <= 64 else 32
    row, column = np.divmod(np.argsort(census.order), across)
    centers = np.column_stack([column, -row])
    boxes = np.hstack([centers - 0.44, centers + 0.44])
    thumbnails = total <= MOST_THUMBNAILS
    marks: list[AnyMark] = []
    strength = 0.16 if thumbnails else 0.75
    groups: dict[Role, Flags] = {
        "before": ~state.seen,
        "theory": state.seen & solvable,
        "alert": state.seen & ~solvable,
    }
    for role, chosen in groups.items():
        fill = 0.1 if role == "before" else strength
        marks.append(Boxes(boxes[chosen], role=role, fill=fill, tap="labeling", keys=np.flatnonzero(chosen)))
    if thumbnails:
        dots = (centers[:, None] + 0.21 * state.places).reshape(-1, 2)
        labels = signs_of(np.arange(total), len(state.places)).ravel() > 0
        marks.append(Points(dots, classes=labels, size=4.5 if total <= 16 else 2.8))
    # A cross as well as a color, for those who cannot tell red from green.
    failed = centers[state.seen & ~solvable]
    marks.append(Points(failed, role="alert" if thumbnails else "paper", shape="cross", size=5 if thumbnails else 3))
    marks.append(Boxes(boxes[[state.labeling]], role="update", fill=0, width=3))
    title = f"All {total} {'labelings' if census.params.points == 'shatter' else 'functions'}: click one"
    x, y = bare(-0.55, min(across, total) - 0.45), bare(-row.max() - 0.55, 0.55)
    return Panel("gallery", title, x, y, marks, place="below", equal=True)


def cover_panel(census: Census, weights: int) -> Panel:
    counts, state = np.arange(1, 11), census.state
    shares = [100 * cover_count(count, weights) / 2**count for count in counts.tolist()]
    found = (len(state.places), 100 * census.solved_count / len(state.seen))
    marks: list[AnyMark] = [
        Rule("x", weights, role="before", width=1.5, label="VC dimension"),
        graph(counts, shares, role="theory", legend="Cover's count"),
        Points(np.column_stack([counts, shares]), role="theory", shape="dot", size=3),
        Points([found], role="update", shape="dot", size=6, labels=[f"{census.solved_count} of {len(state.seen)}"]),
    ]
    x, y = (
        Axis("points N", 0.5, 10.5, whole=True),
        Axis("labelings", 0, 120, ticks=[(0, "0"), (50, "half"), (100, "all")]),
    )
    return Panel("cover", "How many can be solved", x, y, marks, note="Points in a line or a plane may get fewer.")
