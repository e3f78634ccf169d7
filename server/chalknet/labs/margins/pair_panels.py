"""The close-ups of a step: how the pair is chosen, how it slides in its box, and the card that says so."""

import numpy as np

from chalknet.arrays import Floats, Ints
from chalknet.labs.margins.moment import FIRST_CHOSEN, PARTNER_CHOSEN, Moment, drawable
from chalknet.learners.similarity import FORMULAS
from chalknet.picture import (
    AnyMark,
    Arrows,
    Axis,
    Boxes,
    Card,
    Field,
    Panel,
    Points,
    Rule,
    bars,
    figure,
    round_up,
    segments,
    tex,
    tint,
)

SLIDE = "slide"
_AT_LEAST_ROW = -0.55
_ALL_BARS, _MOST_BARS = 60, 200


def choice_panel(moment: Moment, classes: Ints | None) -> Panel:
    """Each point's claim on the bias, before the move. Claims that overlap violate the optimality conditions."""
    solver, bias = moment.solver, moment.bias(0)
    below, above = moment.claims(0)
    unit = round_up(float(np.ptp(solver.d)) / 4) if solver.regression else 1.0

    def across(claims: Floats | float) -> Floats:
        # A square-root scale keeps the small disagreements of the last steps visible.
        offsets = np.clip(np.asarray(claims) - bias, -3 * unit, 3 * unit) / unit
        return np.sign(offsets) * np.sqrt(np.abs(offsets))

    marks: list[AnyMark] = [Rule("y", row, role="faint", dashed=False, width=1) for row in (0, _AT_LEAST_ROW)]
    if (clash := below.max() - above.min()) > solver.slack(bias):
        corners = [[float(across(above.min())), _AT_LEAST_ROW, float(across(below.max())), 0.0]]
        marks.append(Boxes(corners, role="alert", fill=0.13))
    if moment.paired and moment.phase >= FIRST_CHOSEN:
        grown = min((moment.phase - FIRST_CHOSEN) / (PARTNER_CHOSEN - FIRST_CHOSEN) * 1.5, 1)
        rivals = moment.gains > 0
        feet = np.column_stack([across(above[rivals]), np.zeros(rivals.sum())])
        tops = feet + np.outer(grown * moment.gains[rivals], [0, 1])
        marks.append(segments(feet, tops, role="update", width=2, opacity=0.55))
    for claims, row in ((below, _AT_LEAST_ROW), (above, 0.0)):
        made = np.isfinite(claims)
        xy = np.column_stack([across(claims[made]), np.full(made.sum(), row)])
        marks.append(Points(xy, classes=None if classes is None else classes[made], role="class1", size=4.5))
    if moment.paired:
        i, j = across(np.array(moment.pair_claims))
        if classes is not None:
            # The two of the last pair make the same claim, so one may be hidden under the other.
            marks.append(Points([[i, _AT_LEAST_ROW], [j, 0]], classes=classes[moment.pair_places], size=5.5))
        marks.append(Points([[i, _AT_LEAST_ROW]], shape="ring", size=9, role="update", labels=["i"]))
        if moment.phase >= PARTNER_CHOSEN:
            marks.append(Points([[j, 1]], shape="dot", size=4.5, role="update", labels=["j"]))
            marks.append(Points([[j, 0]], shape="ring", size=9, role="update"))
    ticks = [(float(across(bias + unit * at)), figure(unit * at)) for at in (-2, -1, -0.2, 0, 0.2, 1, 2)]
    rows = [(_AT_LEAST_ROW, "b ≥"), (0.0, "b ≤"), (1.0, "gain")]
    title = "Choosing the pair" if moment.paired else "Claims on the bias"
    if clash <= solver.slack(bias):
        title = "One bias meets every claim"
    x = Axis("each point's claim on the bias, less b", -1.9, 1.9, ticks=ticks)
    return Panel("choice", title, x, Axis("", -0.85, 1.25, ticks=rows), marks, place="below", width=1.55)


def pair_signs(moment: Moment) -> Floats:
    """Multiplies the pair's β into what is shown: α in classification, and β itself in regression."""
    return np.ones(2) if moment.solver.regression else moment.solver.d[moment.pair]


def box_panel(moment: Moment) -> Panel:
    """The plane of the two multipliers. Their sum is fixed, which leaves a line; the box cuts it short."""
    solver, signs, penalty = moment.solver, pair_signs(moment), moment.solver.params.C
    old, along = np.array(moment.state.pair_before), np.array([1.0, -1.0])
    # A box that dwarfs the multipliers is shown only near its corner.
    reach = round_up(1.2 * max(np.abs(moment.state.beta).max(), np.abs(old).max(), 1e-20))
    reach = penalty if penalty <= 2.5 * reach else reach
    low = -reach if solver.regression else 0.0
    pad = 0.12 * (reach - low)

    def at(delta: float) -> Floats:
        return signs * (old + np.clip(delta, -4 * reach, 4 * reach) * along)

    back, forward = moment.solver.pair_range()
    edge = min(penalty, 8 * reach)
    start = -edge if solver.regression else 0.0
    marks: list[AnyMark] = [Boxes([[start, start, edge, edge]], role="before", fill=0.08, width=1.5)]
    if moment.phase >= PARTNER_CHOSEN:
        now = at(moment.progress * moment.move[0])
        marks += [
            _contours(moment, low - 5 * pad, reach + 5 * pad),
            segments(at(-np.inf), at(np.inf), role="before", width=1, dashed=True),
            segments(at(back), at(forward), width=2),
            Points([at(moment.peak)], shape="star", size=11, role="theory", tips=["Where the dual peaks on the line"]),
            Points([at(0)], shape="dot", size=4.5, role="before"),
            Arrows([at(0)], [now], role="update", width=3.5),
            Points([now], shape="dot", size=4.5, role="update", drag=SLIDE, tips=["Drag to try another δ"]),
        ]
    name, end = "β" if solver.regression else "α", "C" if reach == penalty else figure(reach)
    ticks = [(0.0, "0"), (reach, end), *([(low, f"−{end}")] if solver.regression else [])]
    x, y = (Axis(f"{name} of {which}", low - pad, reach + pad, ticks=ticks) for which in "ij")
    return Panel("box", "Sliding in the box", x, y, marks, equal=True, height=1.35)


def _contours(moment: Moment, low: float, high: float) -> Field:
    """The dual over the two multipliers, with the bias as the price of leaving the line."""
    solver, old = moment.solver, np.array(moment.state.pair_before)
    places = low + (np.arange(56) + 0.5) / 56 * (high - low)
    grid = np.stack(np.meshgrid(places, places), axis=-1).reshape(-1, 2) * pair_signs(moment)
    beta = np.vstack([grid, old + moment.move])
    change, slopes = beta - old, moment.errors(0)[moment.pair_places] - moment.bias(1)
    dual = change @ slopes - 0.5 * ((change @ moment.block) * change).sum(axis=1)
    dual -= solver.epsilon * np.abs(beta).sum(axis=1)
    depth = np.sqrt(dual.max() - dual)
    depth /= depth.max() or 1.0
    levels = [level for level in (depth[-1] % 0.14 + 0.14 * np.arange(7)).tolist() if 0.02 < level < 1]
    values, extent = depth[:-1].reshape(56, 56), (low, high, low, high)
    return Field(values, extent, palette="none", levels=levels, role="theory", width=1, opacity=0.5, low=0, high=1)


def multiplier_panel(moment: Moment, classes: Ints | None) -> Panel:
    """A bar for each point, with the working set lit."""
    solver, state = moment.solver, moment.state
    lit = state.working[moment.rows] & shows_working_set(moment)
    # Among many points, the zeros would squeeze the other bars to hairlines.
    shown = np.flatnonzero((state.beta[moment.rows] != 0) | lit | (len(moment.rows) <= _ALL_BARS))
    shown = shown[:: len(shown) // _MOST_BARS + 1]
    if classes is not None:
        shown = shown[np.argsort(classes[shown], kind="stable")]
    rows, places = moment.rows[shown], np.arange(1, len(shown) + 1)
    values = drawable(state.beta[rows] if solver.regression else np.abs(state.beta[rows]))
    top = min(solver.params.C, round_up(float(np.abs(values).max(initial=0)))) * 1.15
    low = -top if solver.regression else 0.0
    marks: list[AnyMark] = []
    if lit.any():
        marks.append(bars(places[lit[shown]], top, base=low, breadth=1, role="update", fill=0.2))
    marks.append(bars(places, values, classes=None if classes is None else classes[shown], role="class1"))
    if top > solver.params.C:
        marks.append(Rule("y", solver.params.C, role="before", width=1.5, label="C"))
    x, y = Axis("points", 0, len(shown) + 1, ticks=()), Axis("β" if solver.regression else "α", low, top)
    return Panel("box", "Multipliers", x, y, marks, height=1.35)


def shows_working_set(moment: Moment) -> bool:
    state = moment.state
    return state.outcome == "running" and 0 < int(state.working.sum()) < len(state.working)


def step_card(moment: Moment) -> Card:
    solver, state = moment.solver, moment.state
    if moment.paired:
        return _pair_card(moment)
    weight = r"\beta_i" if solver.regression else r"\alpha_i d_i"
    output = rf"y = \textstyle\sum_i {weight} K(\mathbf x, \mathbf x_i) + b"
    lines = [output, FORMULAS[solver.params.kernel], rf"W = {tex(state.dual)}, \quad b = {tex(solver.bias)}"]
    size = np.count_nonzero(state.working)
    if state.outcome == "converged":
        return Card("No pair can raise the dual W any further. Only the support vectors count in the sum.", lines)
    if not state.step:
        moved = "two multipliers" if solver.params.solver == "smo" else "a few multipliers"
        return Card(f"Each step moves {moved} to raise the dual W, until no point violates its condition.", lines)
    if solver.params.solver == "smo" or state.task == "review":
        return Card("The points that were set aside are checked against the new multipliers.", lines)
    if solver.params.solver == "chunking":
        return Card(f"The support vectors and the worst violators, {size:,} points, are solved together.", lines)
    return Card(f"The worst violators were swapped into a set of {size:,}, which is solved with the rest fixed.", lines)


def _pair_card(moment: Moment) -> Card:
    (highest, lowest), delta = moment.pair_claims, float(moment.move[0])
    letter, signs = r"\beta" if moment.solver.regression else r"\alpha", pair_signs(moment)
    old = signs * moment.state.pair_before
    new = old + signs * moment.move
    decimals = 2 if abs(delta) >= 0.02 else 4
    claims = rf"{tint('update', 'i')}\!: b \ge {tex(highest, decimals)}"
    if moment.phase < FIRST_CHOSEN:
        return Card("Point i makes the highest claim on the bias.", [claims])
    if moment.phase < PARTNER_CHOSEN:
        merit = r"\text{gain}_j = \frac{(e_i - e_j)^2}{2\,(K_{ii} + K_{jj} - 2K_{ij})}"
        return Card("Each point that contradicts i is weighed as its partner.", [claims, merit])
    ratio = rf"\tfrac{{{tex(highest - lowest, decimals)}}}{{{tex(moment.curvature)}}}"
    peak = tint("theory", tex(moment.peak, decimals))
    lines = [
        rf"{claims} \quad {tint('update', 'j')}\!: b \le {tex(lowest, decimals)}",
        rf"\delta^* = \tfrac{{e_i - e_j}}{{K_{{ii}} + K_{{jj}} - 2K_{{ij}}}} = {ratio} = {peak}",
        *(
            rf"{letter}_{which}\!: {tint('before', tex(was, decimals))} \to {tint('update', tex(now, decimals))}"
            for which, was, now in zip("ij", old, new, strict=True)
        ),
    ]
    stops = np.concatenate([moment.solver.lower[moment.pair], moment.solver.upper[moment.pair], [0.0]])
    if np.isclose(delta, moment.peak, rtol=1e-3, atol=0):
        ending = "to the dual's peak"
    elif np.isin(moment.state.beta[moment.pair], stops).any():
        ending = "up to a bound"
    else:
        ending = "to where you put them"
    return Card(f"Since i and j disagree about the bias, their multipliers slide {ending}.", lines)
