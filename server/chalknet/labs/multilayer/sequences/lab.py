"""A delay line and a recurrent network predict a series one step ahead, and then run on their own output."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats, Ints
from chalknet.data import bundled, series
from chalknet.data.samples import Scaling
from chalknet.errors import InputError
from chalknet.labs.edits import Edit, Handle, SetValues
from chalknet.labs.lab import Lab
from chalknet.labs.multilayer.sequences import panels
from chalknet.labs.presets import Experiment, Preset
from chalknet.labs.rerun import rerun
from chalknet.labs.settings import DataSettings
from chalknet.labs.view import View
from chalknet.learners.delay_line import DelayLine, DelayLineParams
from chalknet.learners.params import Params, number, option
from chalknet.learners.recurrent import Recurrent, RecurrentParams
from chalknet.picture import (
    AnyMark,
    Axis,
    Boxes,
    Card,
    Panel,
    Picture,
    Points,
    Readout,
    Role,
    Rule,
    figure,
    graph,
)
from chalknet.picture.arithmetic import difference

MOST_FUTURE, LONGEST_FORECAST = 0.9, 10_000
_FORECAST_DRAWN, _LINE_POINTS = 400, 1_500


class _Model(Params):
    model: Literal["delay", "recurrent"] = option(
        "delay", "Network", "A delay line sees a window of the past; a recurrent network keeps a state.",
        names={"delay": "delay line"}, effect="restart",
    )  # fmt: skip


class Settings(RecurrentParams, DelayLineParams, _Model, DataSettings):
    future: float = number(
        0.0, 0, MOST_FUTURE, "Future", "The last share of the series, which is forecast and never learned from."
    )
    show_one_step: bool = option(True, "One step ahead", "Each prediction from the true past.", effect="view")


def _square(t: Floats) -> Floats:
    return np.where(t % 20 < 10, 1.0, -1.0)


def _forecast_misses(lab: "SequencesLab") -> Floats:
    start = lab.present
    return np.abs(lab.learner.forecast(start, len(lab.learner.series) - start) - lab.learner.series[start:])


def _only_a_longer_window_works(lab: "SequencesLab") -> bool:
    return bool(_forecast_misses(lab).mean() > 0.5 and _forecast_misses(rerun(lab, taps=12)).max() < 0.2)


def _gradient_is_gone(lab: "SequencesLab") -> bool:
    assert isinstance(lab.learner, Recurrent)
    return bool(lab.learner.gain < 1 and lab.learner.gradient_by_lag(lab.present, 21)[-1] < 1e-5)


def _errors_compound(lab: "SequencesLab") -> bool:
    metrics = lab.measure()
    return metrics["forecast_mse"] > 30 * metrics["test_mse"]


class SequencesLab(Lab[Settings, DelayLine | Recurrent]):
    id = "sequences"
    title = "Predicting a sequence"
    summary = (
        "A network learns each value of a series from those before it, through a window or through a memory of its "
        "own. Fed its own predictions, it then forecasts."
    )
    position = 5
    Settings = Settings
    tasks = ("values",)
    most_points = 10_000
    most_features = 1
    unit = "batch"
    event = ""
    speed = 60.0
    steps = 20_000
    score = "mse"
    presets = (
        Preset("mackey-glass", "Mackey-Glass", series.mackey_glass, size=240, settings={"future": 0.25}),
        Preset.fixed("sunspots", "Sunspots", bundled.sunspots, future=0.2),
        Preset("square", "Square wave", series.sampled(_square), size=160, settings={"future": 0.35}),
        Preset(
            "beats", "Two tones", series.sampled(lambda t: 0.8 * np.sin(0.5 * t) + 0.6 * np.sin(0.62 * t)),
            size=200, noise=0.03, settings={"future": 0.3},
        ),
        Preset("empty", "Your sketch", series.empty_series),
    )  # fmt: skip
    experiments = (
        Experiment(
            title="A short window",
            question="The wave flips every 10 steps, and the window holds 5. Can the network learn when to flip?",
            answer="No. From the fifth step of a plateau on, every window looks alike. With 12 taps it is exact.",
            choices=("Yes, given time", "No"),
            correct=1,
            preset="square",
            settings={"taps": 5},
            steps=1_000,
            speed=150,
            fails=True,
            check=_only_a_longer_window_works,
        ),
        Experiment(
            title="A memory instead",
            question="The recurrent network sees just one value at a time. Can it learn when to flip?",
            answer="Yes. Its state learns to count, so the forecast keeps the beat.",
            choices=("Yes", "No"),
            correct=0,
            preset="square",
            settings={"model": "recurrent"},
            steps=4_000,
            speed=400,
            check=lambda lab: _forecast_misses(lab).max() < 0.5,
        ),
        Experiment(
            title="A gain below one",
            question="The loop's gain starts at 0.5. How much of the gradient gets 20 steps back?",
            answer="Less than a part in 100,000: each step back multiplies it by at most the gain.",
            choices=("About half", "About 1%", "Next to nothing"),
            correct=2,
            preset="square",
            settings={"model": "recurrent", "gain": 0.5},
            steps=10,
            speed=2,
            fails=True,
            check=_gradient_is_gone,
        ),
        Experiment(
            title="Feeding on its errors",
            question="One step ahead it will be nearly perfect on this chaotic series. And sixty steps ahead?",
            answer="Over thirty times worse in squared error: each small miss is fed back in, and grows.",
            choices=("Just as good", "Far worse"),
            correct=1,
            preset="mackey-glass",
            steps=2_000,
            speed=200,
            check=_errors_compound,
        ),
    )

    def build(self) -> DelayLine | Recurrent:
        taught = ~self.samples.held_out[self._order]
        taught[self.present :] = False
        values = self._scaling.to_learner(self.data.d[self._order])
        return (DelayLine if self.settings.model == "delay" else Recurrent)(self.settings, values, taught, self.seed)

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.data.x[:, 0], kind="stable")

    @cached_property
    def _times(self) -> Floats:
        return self.data.x[self._order, 0]

    @property
    def _tick(self) -> float:
        """The time between two values."""
        return float(np.ptp(self._times)) / max(len(self._times) - 1, 1) or 1.0

    @property
    def present(self) -> int:
        """The place of the first value that lies in the future."""
        return len(self.data) - round(self.settings.future * len(self.data))

    @cached_property
    def _scaling(self) -> Scaling:
        """A forecast feeds on itself, so even a modest offset or a small swing spoils it."""
        spread = self.data.spread
        if self.settings.scale == "none":
            return self.samples.target
        return Scaling(spread.mean[-1:], spread.deviation[-1:], True)

    def measure(self) -> dict[str, float]:
        learner = self.learner
        if learner.needs():
            return {}
        predicted, taught = learner.one_step()[learner.warm_up - learner.lead :], learner.taught[learner.warm_up :]
        squares = np.square(learner.series[learner.warm_up :] - predicted)
        future = learner.series[self.present : self.present + _FORECAST_DRAWN]
        closed_loop = np.square(future - learner.forecast(self.present, len(future)))
        parts = {"mse": squares[taught], "test_mse": squares[~taught], "forecast_mse": closed_loop}
        return {name: float(part.mean() * self._scaling.size[0] ** 2) for name, part in parts.items() if len(part)}

    def report(self) -> Mapping[str, ArrayLike]:
        """The weights work on (value − center) / size. The forecast is of the 20 values after the last."""
        learner, scaling = self.learner, self._scaling
        forecast = np.empty(0) if learner.needs() else scaling.to_user(learner.forecast(len(self.data), 20))
        weights = learner.state.weights
        return {"weights": weights, "center": scaling.center[0], "size": scaling.size[0], "forecast": forecast}

    def outputs(self, x: Floats) -> Floats:
        """For times: one step ahead within the series, and in closed loop after its end."""
        learner, count, times = self.learner, len(self.data), self.samples.inputs.to_user(x)[:, 0]
        beyond = np.maximum(times - self._times[-1], 0) / self._tick
        if beyond.max(initial=0) > LONGEST_FORECAST:
            raise InputError(f"A forecast can reach at most {LONGEST_FORECAST:,} steps past the end of the series.")
        places = np.rint(np.interp(times, self._times, np.arange(count)) + beyond).astype(int)
        ahead = learner.forecast(count, max(places.max(initial=0) + 1 - count, 0))
        values = np.concatenate([learner.series[: learner.lead], learner.one_step(), ahead])
        return self.samples.target.to_learner(self._scaling.to_user(values[places]))

    def translate(self, edit: Handle) -> Edit:
        if edit.name != "present" or not len(self.data):
            return edit
        return SetValues(values={"future": min(float(np.mean(self._times > edit.x)), MOST_FUTURE)})

    def draw(self, view: View) -> Picture:
        learner = self.learner
        points = self.stage.points(size=2.4)
        if learner.needs():
            return Picture([self.stage.panel(points)], Card(self.status.message, [self._rule]))
        gradients = learner.gradient_by_lag(self.present, max(panels.LAGS, learner.lead + 6))
        if isinstance(learner, DelayLine):
            inner = [panels.delay_panel(learner, self.present), panels.window_gradients(learner, gradients)]
        else:
            unrolled = panels.recurrent_panel(learner, self.present, gradients)
            inner = [unrolled, panels.recurrent_gradients(learner.gain, gradients)]
        predicted = self._scaling.to_user(learner.one_step())
        curves: dict[str, tuple[str, Role]] = {
            "mse": ("training", "ink"), "test_mse": ("test", "class1"), "forecast_mse": ("forecast", "class0"),
        }  # fmt: skip
        errors = view.curves("Squared error", "MSE", curves, unit="batches", log=True)
        return Picture(
            [self._stage(view, points, predicted), *inner, errors], self._card(predicted), self._readouts(view)
        )

    def _stage(self, view: View, points: list[AnyMark], predicted: Floats) -> Panel:
        learner, times, present = self.learner, self._times, self.present
        # With no future in the data, the forecast runs on past the end.
        ahead = times[present:] if present < len(times) else times[-1] + self._tick * np.arange(1, len(times) // 4 + 6)
        ahead = ahead[:_FORECAST_DRAWN]
        forecast = self._scaling.to_user(np.append(learner.series[present - 1], learner.forecast(present, len(ahead))))
        left, right, bottom, top = self.stage.window(view)
        first, last = np.searchsorted(times, [left, right]).tolist()
        seen = np.arange(max(first - 1, 0), min(last + 1, len(times)), (last - first) // _LINE_POINTS + 1)
        now, (low, high) = times[present - 1], self.stage.plane.y_range
        marks: list[AnyMark] = [
            Boxes([[now, bottom, max(right, ahead[-1]), top]], role="faint", fill=0.2),
            graph(times[seen], self.data.d[self._order[seen]], role="class1", width=1.5, legend="series"),
            *points,
        ]
        if self.settings.show_one_step:
            known = seen[(seen >= learner.warm_up) & (seen < present)]
            marks.append(graph(times[known], predicted[known - learner.lead], width=1.8, legend="one step ahead"))
        marks += [
            graph(np.append(now, ahead), forecast, role="class0", width=3.5, legend="forecast, fed its own output"),
            Rule("x", float(now), role="before"),
            Points([[now, low + 0.05 * (high - low)]], shape="diamond", size=7, drag="present", labels=["now"]),
        ]
        if learner.target >= 0:
            place = [times[learner.target], self.data.d[self._order[learner.target]]]
            marks.append(Points([place], shape="ring", size=9, role="update"))
        standardized = self._scaling.active and not self.samples.target.active
        panel = self.stage.panel(
            marks, note="The network sees standardized values (Scale turns this off)." * standardized
        )
        return replace(panel, x=Axis(panel.x.name, panel.x.low, max(panel.x.high, float(ahead[-1]))))

    @property
    def _rule(self) -> str:
        if self.settings.model == "delay":
            return rf"y_t = f(x_{{t-1}}, \dots, x_{{t-{self.settings.taps}}})"
        return r"\mathbf h_t = \tanh(W \mathbf h_{t-1} + \mathbf u\, x_{t-1} + \mathbf b)"

    def _card(self, predicted: Floats) -> Card:
        learner = self.learner
        how = "a window of those before it" if isinstance(learner, DelayLine) else "a state that sums up the past"
        if learner.target < 0:
            return Card(f"Each value is predicted from {how}.", [self._rule])
        x, y = self.data.d[self._order[learner.target]], predicted[learner.target - learner.lead]
        error = f"e = x_t - y_t = {difference(x, y)}"
        return Card(f"The ringed value is predicted from {how}.", [self._rule, error])

    def _readouts(self, view: View) -> list[Readout]:
        names: dict[str, tuple[str, Role]] = {
            "mse": ("One step MSE", "ink"),
            "forecast_mse": ("Forecast MSE", "class0"),
        }
        readouts = [
            Readout(label, figure(view.metrics[name], 2), role)
            for name, (label, role) in names.items()
            if name in view.metrics
        ]
        if isinstance(self.learner, Recurrent):
            readouts.append(Readout("Gain ‖W‖", figure(self.learner.gain, 2), "theory"))
        return readouts
