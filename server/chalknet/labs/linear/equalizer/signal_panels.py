"""What comes out of the equalizer: its eye, its density, its decisions and their bursts of errors."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from chalknet.arrays import Floats
from chalknet.learners.channel import output_density
from chalknet.learners.equalizer import LONGEST_BURST, RECENT, Equalizer, Trial
from chalknet.picture import AnyMark, Axis, Boxes, Lines, Panel, Points, Rule, bars, graph, round_up
from chalknet.picture.panels import Place

REACH = 2.4
TRACES = 100
PULSE_SPAN = 4
BIN = 0.08


def _output_axis(name: str) -> Axis:
    return Axis(name, -REACH, REACH)


def _level_numbers(sent: Floats, levels: Floats) -> Floats | None:
    return np.abs(sent[:, None] - levels).argmin(axis=1) if len(levels) else None


def eye_panel(equalizer: Equalizer, trial: Trial, detail: float) -> Panel:
    """Raised-cosine pulses join the outputs. Each pulse is 0 at every other symbol's instant."""
    times, count = np.linspace(-1, 1, 25 if detail >= 1 else 17), round(TRACES * detail)
    t = times - np.arange(-PULSE_SPAN, PULSE_SPAN + 1)[:, None]
    pulses = np.sinc(t) * np.pi / 4 * (np.sinc(0.7 * t + 0.5) + np.sinc(0.7 * t - 0.5))
    traces = sliding_window_view(trial.outputs, len(pulses))[: 2 * count : 2] @ pulses
    sent, levels = trial.sent[PULSE_SPAN::2][:count], equalizer.levels
    marks: list[AnyMark] = [
        Rule("x", 0, role="before", width=1, legend="sampling instant"),
        graph(times, np.clip(traces, -50, 50), classes=_level_numbers(sent, levels), width=1.2, opacity=0.45),
    ]
    if len(levels):
        marks.append(Points(np.outer(levels, [0, 1]), shape="ring", role="theory", size=8, legend="symbols sent"))
    x = Axis("time, in symbols", -1, 1, ticks=[(-1, "−1"), (0, "decide here"), (1, "1")])
    return Panel(
        "eye", "The eye: many outputs laid over each other", x, _output_axis("y"), marks, place="stage", width=2.3
    )


def density_panel(equalizer: Equalizer, trial: Trial) -> Panel:
    counts, edges = np.histogram(trial.outputs, round(2 * REACH / BIN), (-REACH, REACH))
    measured = counts / (len(trial.outputs) * BIN)
    marks: list[AnyMark] = [Boxes(np.column_stack([0 * measured, edges[:-1], measured, edges[1:]]), fill=0.35)]
    response = equalizer.alignment[1] * equalizer.response
    noise = equalizer.params.noise**2 * float(np.square(equalizer.state.weights[0, : equalizer.taps]).sum())
    if response @ response + noise < 6:
        # The bins blur what is measured, so the prediction is blurred as much.
        density = output_density(response, noise + BIN**2 / 12, equalizer.levels, BIN / 3, 512)
        curve = np.column_stack([density, (np.arange(512) - 256) * BIN / 3])
        marks.append(Lines(curve[np.abs(curve[:, 1]) <= REACH], role="theory", legend="predicted"))
    x = Axis("density", 0, round_up(max(1.1 * measured.max(), 1)))
    return Panel("density", "At the decision", x, _output_axis(""), marks, place="stage")


def decisions_panel(equalizer: Equalizer, place: Place) -> Panel:
    state, levels = equalizer.state, equalizer.levels
    steps = np.arange(max(state.step - RECENT, equalizer.delay), state.step)
    sent, y, decisions = state.recent[steps % RECENT].T
    xy = np.column_stack([steps - state.step, np.clip(y, -REACH, REACH)])
    marks: list[AnyMark] = [Rule("y", at, role="before", width=1) for at in (levels[1:] + levels[:-1]) / 2]
    marks.append(Points(xy, classes=_level_numbers(sent, levels), size=2.5))
    if len(levels):
        marks.append(Points(xy[sent != decisions], shape="ring", role="alert", size=6, legend="wrong"))
    x = Axis("symbols ago", -RECENT, 2, ticks=[(-100, "100"), (-50, "50"), (0, "0")])
    return Panel("decisions", "Latest decisions", x, Axis("y", -2.6, 3.2), marks, place=place)


def bursts_panel(equalizer: Equalizer, chances: tuple[float, float, float] | None) -> Panel:
    """`chances` holds p and q, where the theory applies."""
    counts, lengths = equalizer.state.bursts, np.arange(1, LONGEST_BURST + 1)
    marks: list[AnyMark] = [bars(lengths, counts / max(counts.sum(), 1), role="alert", fill=0.5, legend="measured")]
    if chances:
        q = chances[1]
        shares = q ** (lengths - 1) * np.where(lengths < LONGEST_BURST, 1 - q, 1)
        marks.append(
            Points(np.column_stack([lengths, shares]), shape="ring", role="theory", size=5, legend="predicted")
        )
    ticks = [(float(length), f"{length}{'+' * (length == LONGEST_BURST)}") for length in lengths.tolist()]
    x = Axis("wrong decisions in a row", 0.4, LONGEST_BURST + 0.6, ticks=ticks)
    note = "" if counts.any() else "None yet. Add noise, or spoil a decision."
    return Panel("bursts", "Bursts of errors", x, Axis("share", 0, 1), marks, note=note)
