import numpy as np
import pytest

from chalknet.errors import InputError
from chalknet.learners.alvinn.camera import FAR, NEAR, SPREAD, fabricate, photograph
from chalknet.learners.alvinn.driver import (
    BUFFER,
    DIRECTIONS,
    SHIFT,
    STEERING,
    Driver,
    DriverParams,
    hill,
    retina,
    steering_of,
)
from chalknet.learners.alvinn.road import HALF_WIDTH, Road, displaced, on_ground, steering_if_displaced

MOVES = [(1.25, 0.1), (-1.25, 0.1), (0.6, -0.1), (-0.3, 0.0)]


def taught(seed=0, **values):
    driver = Driver(DriverParams(**values), seed)
    driver.advance(driver.params.lesson)
    return driver


def test_fabricated_views_at_least_halve_the_departures_over_twenty_roads():
    without = taught(fabricate=False).departures_on(20)
    assert without >= 10
    assert taught().departures_on(20) <= without / 2


def test_the_camera_sees_the_road_where_it_is():
    road = Road.random(1, 1.0)
    pose = displaced(road.pose(40.0), 0.8, 0.1)
    ahead = 1 / np.linspace(1 / NEAR, 1 / FAR, 30)[:, None]
    ground = on_ground(pose, ahead * np.linspace(-SPREAD, SPREAD, 32), ahead).reshape(-1, 2)
    paved = np.abs([road.offset(spot) for spot in ground]) < HALF_WIDTH
    assert np.mean(paved != (photograph(road, pose, 0.0).ravel() > 0.5)) < 0.005


@pytest.mark.parametrize(("shift", "turn"), MOVES)
def test_a_fabricated_view_and_its_steering_match_a_car_that_is_really_there(shift, turn):
    road = Road.random(2, 0.9)
    pose, view = road.pose(70.0), np.empty((30, 32))
    moved = displaced(pose, shift, turn)
    image, truth = photograph(road, pose, 0.0), photograph(road, moved, 0.0)
    fabricate(image, shift, turn, view)
    assert np.abs(view - truth).mean() < min(0.01, np.abs(image - truth).mean() / 3)
    steering = steering_if_displaced(road.steering(pose), np.array([shift]), np.array([turn]))
    assert steering[0] == pytest.approx(road.steering(moved), abs=2e-3)


def test_the_unmoved_view_is_the_original():
    image, view = np.random.default_rng(0).random((30, 32)), np.empty((30, 32))
    fabricate(image, 0.0, 0.0, view)
    assert view == pytest.approx(image)
    assert steering_if_displaced(0.03, np.zeros(1), np.zeros(1)) == pytest.approx(0.03)


def test_a_hill_is_read_back_to_a_fraction_of_a_unit():
    steering = np.linspace(-0.045, 0.045, 50)
    assert steering_of(hill(steering)) == pytest.approx(steering, abs=(DIRECTIONS[1] - DIRECTIONS[0]) / 8)


def test_fifteen_patterns_replace_the_ten_easiest_and_five_others():
    driver = Driver(DriverParams())
    driver.advance(20)
    easiest = np.argsort(driver.state.errors)[:10]
    driver.advance(1)
    fresh = np.flatnonzero(driver.state.born == 20)
    assert driver.state.filled == BUFFER and len(fresh) == 15 and set(easiest) < set(fresh)
    assert np.count_nonzero(driver.state.patterns[fresh, SHIFT]) == 14


def test_a_step_is_the_shared_network_s_gradient():
    driver = Driver(DriverParams(fabricate=False))
    w, x = driver.state.weights.copy(), retina(driver.photograph(driver.state.pose))
    driver.advance(1)
    gradient = driver.network.gradient(w, x, hill(driver.state.patterns[:1, STEERING]))
    assert np.abs(driver.state.weights - w + driver.params.step_size * gradient).max() < 1e-10


def test_the_teacher_keeps_to_the_middle_of_the_sharpest_roads():
    driver = Driver(DriverParams(fabricate=False, bends=1.5))
    for _ in range(150):
        driver.advance(1)
        assert abs(driver.road.offset(driver.state.pose)) < 0.5


def test_a_huge_step_diverges_and_says_so():
    status = taught(step_size=30).status
    assert status.kind == "diverged" and "0.15" in status.message


def test_a_view_from_outside_the_image_is_refused():
    driver = taught(lesson=2)
    state = driver.state.model_copy(deep=True)
    state.patterns[0, SHIFT] = 1e300
    with pytest.raises(InputError):
        driver.load(state)
