"""What the PCA lab shows around its stage: the rule with this step's numbers, and theory beside measurement."""

import numpy as np

from chalknet.labs.unsupervised.pca.cloud import UNIT_ROLES
from chalknet.labs.view import View
from chalknet.learners.pca import PCA, TRAIL_STEPS
from chalknet.picture import (
    AnyMark,
    Arrows,
    Axis,
    Card,
    Edges,
    Panel,
    Points,
    Role,
    Text,
    bare,
    bars,
    figure,
    graph,
    round_up,
    segments,
    tex,
    tex_vector,
    tint,
)
from chalknet.picture.subscripts import numbered

MOST_BARS = 8
HEBB = r"\Delta\mathbf w = " + tint("update", r"\mu\, y\, \mathbf x")
RULES = {
    "hebb": ("Input and output fire together, so w grows. Nothing ever shrinks it.", [HEBB]),
    "renormalized": (
        "Hebb's step, and then w is cut back to length 1.",
        [HEBB + r",\quad \mathbf w \leftarrow \mathbf w / \|\mathbf w\|"],
    ),
    "oja": (
        "w moves along the part of x that it fails to rebuild.",
        [r"\Delta\mathbf w = " + tint("update", r"\mu\, y\, (\mathbf x - y\, \mathbf w)")],
    ),
    "gha": (
        "Each unit runs Oja's rule on what the units before it leave.",
        [
            r"\Delta\mathbf w_j = "
            + tint("update", r"\mu_j\, y_j\, (\mathbf x - \textstyle\sum_{k \le j} y_k \mathbf w_k)")
        ],
    ),
    "apex": (
        "A lateral weight inhibits a unit for as long as it echoes an earlier one.",
        [
            r"\Delta\mathbf w_j = " + tint("update", r"\mu_j\, y_j\, (\mathbf x - y_j \mathbf w_j)"),
            r"\Delta a_{jk} = " + tint("alert", r"\mu_j\, y_j\, (y_k - y_j\, a_{jk})"),
        ],
    ),
    "svd": (
        "Average xxᵀ over all the points, and decompose it.",
        [r"\mathbf R = \tfrac1N \textstyle\sum \mathbf x \mathbf x^\top = \mathbf Q \Lambda \mathbf Q^\top"],
    ),
}


def card(learner: PCA) -> Card:
    state, method = learner.state, learner.params.method
    sentence, rule = RULES[method]
    if learner.needs() or state.outcome == "diverged":
        return Card(learner.status.message, rule)
    if method == "svd":
        return Card(sentence, [*rule, tint("theory", rf"\lambda = {tex_vector(learner.spectrum.variances)}")])
    if state.sample < 0:
        lateral = r"y_j = \mathbf w_j^\top \mathbf x - \textstyle\sum_{k<j} a_{jk}\, y_k"
        return Card(sentence, [*rule, lateral if method == "apex" else r"y = \mathbf w^\top \mathbf x"])
    index = "_1" if method in ("gha", "apex") else ""
    before = state.trail[(state.step - 1) % TRAIL_STEPS, 0]
    change = state.weights[0] - before
    y, mu = tex(state.outputs[0]), tex(state.rates[0], 4)
    decimals = 4 if len(change) <= 2 else 3
    result = tint("update", tex_vector(change.round(decimals), decimals))
    if method in ("hebb", "oja", "gha") and len(change) <= 2:
        pull = learner.x[state.sample] - learner.mean - (method != "hebb") * state.outputs[0] * before
        product = rf"\Delta\mathbf w{index} = {mu} \cdot {{{y}}} \cdot {tex_vector(pull)}"
        return Card(sentence, [*rule, product, f"= {result}"])
    last = rf"\Delta\mathbf w{index} = {result}"
    if method == "apex" and len(state.weights) > 1:
        last = rf"y_2 = {tex(state.outputs[1])}, \quad a_{{21}} = {tint('alert', tex(state.lateral[1, 0], 3))}"
    return Card(sentence, [*rule, rf"y{index} = {y}, \quad \mu{index} = {mu}", last])


def variances(learner: PCA, yours: float | None) -> Panel:
    """A bar for each unit, rising or falling to its eigenvalue."""
    found = learner.spectrum.variance_along(learner.components[:MOST_BARS])
    best = learner.spectrum.variances[:MOST_BARS]
    places = np.arange(len(best))
    ticks = [(float(unit), numbered("w", unit) if unit < len(found) else "") for unit in range(len(best))]
    marks: list[AnyMark] = [
        bars([unit], [variance], role=(*UNIT_ROLES, "before")[min(unit, 3)], fill=0.6, tips=[figure(variance)])
        for unit, variance in enumerate(found)
    ]
    lefts = places - 0.45
    if yours is not None:
        marks.append(bars([-1], [yours], role="class3", fill=0.6, tips=[figure(yours)]))
        ticks.insert(0, (-1.0, "yours"))
        lefts[0] -= 1
    starts, ends = np.column_stack([lefts, best]), np.column_stack([places + 0.45, best])
    marks.append(segments(starts, ends, role="theory", width=3, legend="eigenvalues λ"))
    x = Axis("", ticks[0][0] - 0.6, len(best) - 0.4, ticks=ticks)
    return Panel("variances", "Variance captured", x, Axis("variance", 0, 1.25 * float(best[0])), marks)


def angles(learner: PCA, view: View) -> Panel:
    units = range(min(len(learner.state.weights), len(UNIT_ROLES)))
    series: dict[str, tuple[str, Role]] = {
        f"angle_{unit + 1}": (numbered("w", unit), UNIT_ROLES[unit]) for unit in reversed(units)
    }
    panel = view.curves("Angle to the eigenvector", "degrees", series, unit="samples")
    panel.y = Axis("degrees", 0, 90, ticks=[(angle, f"{angle}°") for angle in (0, 30, 60, 90)])
    return panel


def length(learner: PCA, view: View) -> Panel:
    """Along each q(i), Hebb's rule multiplies w by about 1 + μλᵢ a sample."""
    params = learner.params
    series: dict[str, tuple[str, Role]] = {"length": ("this run", "ink")}
    t = np.linspace(0, round_up(max(view.step, 10)), 60)
    rates = params.step_size * learner.spectrum.variances / (learner.input_power if params.relative else 1)
    growth = np.outer(params.decay * np.log1p(t / params.decay) if params.decay else t, np.log1p(rates))
    modes = learner.spectrum.axes @ learner.start().weights[0] * np.exp(np.minimum(growth, 30))
    theory = graph(t, np.linalg.norm(modes, axis=1), role="theory", dashed=True, legend="growing by 1 + μλ")
    return view.curves("Length of w", "‖w‖", series, unit="samples", log=True, marks=(theory,), id="length")


def wiring(learner: PCA) -> Panel:
    """APEX's network: forward weights from the inputs, and lateral ones down from each unit to the later ones."""
    weights, lateral = learner.state.weights[:3, :6], learner.state.lateral
    units, features = weights.shape
    inputs = np.column_stack([np.full(features, 0.12), np.linspace(0.7, 0.3, features)])
    outputs = np.column_stack([np.full(units, 0.72), np.linspace(0.7, 0.3, units)])
    outputs[1:-1, 0] += 0.16
    starts, ends = np.tile(inputs, (units, 1)), np.repeat(outputs, features, axis=0)
    marks: list[AnyMark] = [Edges(starts, ends, weights.ravel(), full=1, tips=[figure(w) for w in weights.ravel()])]
    for later, earlier in zip(*np.tril_indices(units, -1), strict=True):
        a, gap = float(lateral[later, earlier]), outputs[later] - outputs[earlier]
        marks.append(
            Arrows(
                [outputs[earlier] + 0.12 * gap], [outputs[later] - 0.12 * gap], role="alert",
                width=1 + 7 * min(abs(a), 1), opacity=min(0.2 + 3 * abs(a), 1),
            )
        )  # fmt: skip
        if units == 2:
            marks.append(Text([[0.87, 0.5]], [f"{a:.2f}".replace("-", "−")], role="alert", bold=True))
    nodes = np.vstack([inputs, outputs])
    names = [numbered("x", index) for index in range(features)] + [numbered("y", index) for index in range(units)]
    marks += [Points(nodes, role="paper", size=13), Points(nodes, shape="ring", size=13), Text(nodes, names)]
    note = "" if weights.shape == learner.state.weights.shape else "Only its first inputs and units."
    return Panel("wiring", "The network", bare(), bare(), marks, place="stage", width=0.36, note=note)


def lateral_weights(view: View) -> Panel:
    series: dict[str, tuple[str, Role]] = {"lateral": ("", "alert")}
    return view.curves("Lateral weights vanish", "largest |a|", series, unit="samples", id="lateral")
