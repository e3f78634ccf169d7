import numpy as np
import pytest

from chalknet.learners.race import RACERS, Race, RaceParams
from chalknet.learners.trainer import RULES, Trainer, TrainerParams

WAVE_X = np.linspace(-2, 2, 30)[:, None]
WAVE_D = np.sin(2 * WAVE_X[:, 0])


def quadratic(seed=0):
    """A linear unit's error is quadratic in its five weights. Returns the data, the minimum and λmax."""
    random = np.random.default_rng(seed)
    x, d = random.standard_normal((40, 4)) * [3, 1, 0.5, 1] + 0.5, random.standard_normal(40)
    augmented = np.column_stack([x, np.ones(40)])
    return x, d, np.linalg.lstsq(augmented, d)[0], np.linalg.eigvalsh(augmented.T @ augmented / 40)[-1]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("optimizer", "steps"), [("newton", 1), ("conjugate", 5), ("levenberg", 12)])
def test_steps_to_the_bottom_of_a_quadratic(optimizer, steps, seed):
    x, d, minimum, _ = quadratic(seed)
    learner = Trainer(TrainerParams(hidden=(), optimizer=optimizer), x, d, seed)
    learner.advance(steps)
    np.testing.assert_allclose(learner.state.weights, minimum, atol=1e-7)
    learner.advance(20)
    assert learner.status.kind == "converged"


@pytest.mark.parametrize("momentum", [0, 0.5, 0.9])
def test_momentum_converges_only_below_its_limit(momentum):
    x, d, minimum, steepest = quadratic()
    limit = 2 * (1 + momentum) / steepest
    below, above = (
        Trainer(TrainerParams(hidden=(), batch_size=40, momentum=momentum, step_size=share * limit), x, d)
        for share in (0.99, 1.01)
    )
    for learner in (below, above):
        learner.advance(5_000)
    np.testing.assert_allclose(below.state.weights, minimum, atol=1e-8)
    assert above.status.kind == "diverged"


@pytest.mark.parametrize("optimizer", RULES)
def test_the_error_never_rises_and_held_weights_never_move(optimizer):
    learner = Trainer(TrainerParams(hidden=(4,), optimizer=optimizer), WAVE_X, WAVE_D)
    learner.state.kept[2], held, errors = False, learner.state.weights[2], []
    for _ in range(40):
        errors.append(learner.error_on(WAVE_X, WAVE_D))
        learner.advance(1)
    assert (np.diff(errors) <= 0).all()
    assert errors[-1] < errors[0] / 2
    assert learner.state.weights[2] == held


def test_a_network_too_large_for_its_optimizer_says_so():
    learner = Trainer(TrainerParams(hidden=(64, 64), optimizer="newton"), WAVE_X, WAVE_D)
    assert learner.advance(1) == 0
    assert "at most 400 weights" in learner.status.message


def test_all_racers_start_level_and_none_is_shown_work_it_has_not_paid_for():
    race = Race(RaceParams(racers=RACERS), WAVE_X, WAVE_D)
    (start,) = set(race.errors().values())
    race.advance(race.origin.network.count)
    errors = race.errors()
    assert errors.pop("newton") == start
    assert max(errors.values()) < start


@pytest.mark.parametrize("loss", ["entropy", "squared"])
@pytest.mark.parametrize("plane", ["through", "output", "unit"])
def test_the_surface_is_the_networks_own_error(plane, loss):
    race = Race(RaceParams(plane=plane, loss=loss), WAVE_X, np.arange(30) % 3, classify=True)
    across, up = np.array([-1.0, 0.5, 2.0]), np.array([0.3, -2.0])
    expected = [[race.section.error(np.array([a, u])) for a in across] for u in up]
    np.testing.assert_allclose(race.surface(across, up, slice(None)), expected, atol=1e-12)
    race.advance(3)
    for state in race.state.paired:
        assert np.flatnonzero(state.weights != race.origin.state.weights).tolist() == race.pair.tolist()
