"""Back-propagation through shared weights (LeCun and others, 1989), for all the maps of a layer at once.

    forward:   y_j = tanh(b_j + Σ_i w_ij y_i)
    backward:  δ_i = (1 − y_i²) Σ_j w_ij δ_j
    gradient:  −∂E/∂w = Σ y_i δ_j, over every connection (i, j) that is a copy of w

With w, y and φ′ squared, the same backward pass gives ∂²E/∂w² (Becker and LeCun, 1989).

A site is one place in a layer, with a lane for each map. It reads the signals at its `taps`, through weights that
it may share with other sites. `Wiring` writes these tables. Every loop keeps four sums going, so that none waits.
"""

import math

from chalknet.arrays import Ints, Singles
from chalknet.learners.kernel import lean_kernel
from chalknet.learners.single_lanes import WIDTH, every, fold, load, load_one, store, tanh

LAYERS, DIGITS, SIDE, MARGIN = 4, 10, 16, 2
PADDED_SIDE = SIDE + 2 * MARGIN
TARGET = 0.8
"""Under the squared error the outputs aim for ±TARGET, where tanh is not yet flat."""

SITES, TAPS, COPIES, MAPS = range(4)
"""Columns of `plan`: a layer's sites, the taps of each, how many sites share a set of weights, and the lanes in use."""
SOURCE, PLACE, WEIGHTS, BIASES, LINKS = range(5)
"""Columns of `sites`: where its taps count from, where its own y and δ lie, and how many sites above read it."""

OUTPUTS, LEARN, CURVATURE = range(3)


@lean_kernel
def _forward(plan: Ints, sites: Ints, taps: Ints, w: Singles, y: Singles) -> None:
    """The last layer is left as sums."""
    for layer in range(LAYERS):
        site, last = sites[layer], plan[layer, SITES] - 1
        for a in range(0, last + 1, 4):
            b, c, d = (a + 1, a + 2, a + 3) if a + 3 <= last else (last, last, last)
            sum_a, sum_b = load(w, site[a, BIASES]), load(w, site[b, BIASES])
            sum_c, sum_d = load(w, site[c, BIASES]), load(w, site[d, BIASES])
            for tap in range(plan[layer, TAPS]):
                at, i = WIDTH * tap, taps[layer, tap]
                sum_a += load(w, site[a, WEIGHTS] + at) * load_one(y, site[a, SOURCE] + i)
                sum_b += load(w, site[b, WEIGHTS] + at) * load_one(y, site[b, SOURCE] + i)
                sum_c += load(w, site[c, WEIGHTS] + at) * load_one(y, site[c, SOURCE] + i)
                sum_d += load(w, site[d, WEIGHTS] + at) * load_one(y, site[d, SOURCE] + i)
            store(y, site[a, PLACE], sum_a)
            store(y, site[b, PLACE], sum_b)
            store(y, site[c, PLACE], sum_c)
            store(y, site[d, PLACE], sum_d)
        if layer < LAYERS - 1:
            for a in range(last + 1):
                store(y, site[a, PLACE], tanh(load(y, site[a, PLACE])))


@lean_kernel
def _backward(plan: Ints, sites: Ints, links: Ints, w: Singles, y: Singles, delta: Singles, squared: bool) -> None:
    """From the outputs' δ, every other. The inputs have no δ, so their place in `delta` serves as scrap."""
    for layer in range(LAYERS - 2, -1, -1):
        for site in range(plan[layer, SITES]):
            link, count = links[layer, site], sites[layer, site, LINKS]
            for quarter in range(4):
                a = b = c = d = every(0.0)
                for k in range(count if 4 * quarter < plan[layer, MAPS] else 0):
                    at, above = link[k, 0] + 4 * WIDTH * quarter, load(delta, link[k, 1])
                    a += load(w, at) * above
                    b += load(w, at + WIDTH) * above
                    c += load(w, at + 2 * WIDTH) * above
                    d += load(w, at + 3 * WIDTH) * above
                store(delta, WIDTH * quarter, fold(fold(a, b), fold(c, d)))
            left = fold(load(delta, 0), load(delta, WIDTH))
            right = fold(load(delta, 2 * WIDTH), load(delta, 3 * WIDTH))
            own = load(y, sites[layer, site, PLACE])
            slope = (1.0 - own) * (1.0 - own) if squared else 1.0 - own * own
            store(delta, sites[layer, site, PLACE], slope * fold(left, right))


@lean_kernel
def _add_products(plan: Ints, sites: Ints, taps: Ints, y: Singles, delta: Singles, rate: Singles, w: Singles) -> None:
    """w += rate · Σ y_i δ_j, with a rate for each weight."""
    for layer in range(LAYERS):
        site, copies = sites[layer], plan[layer, COPIES]
        for first in range(0, plan[layer, SITES], copies):
            sharers = site[first:]
            for tap in range(0, plan[layer, TAPS], 4):
                i, j, k, m = taps[layer, tap], taps[layer, tap + 1], taps[layer, tap + 2], taps[layer, tap + 3]
                a = b = c = d = every(0.0)
                for copy in range(copies):
                    source, blame = sharers[copy, SOURCE], load(delta, sharers[copy, PLACE])
                    a += blame * load_one(y, source + i)
                    b += blame * load_one(y, source + j)
                    c += blame * load_one(y, source + k)
                    d += blame * load_one(y, source + m)
                at = sharers[0, WEIGHTS] + WIDTH * tap
                for product in (a, b, c, d):
                    store(w, at, load(w, at) + load(rate, at) * product)
                    at += WIDTH
        for each in range(plan[layer, SITES]):
            at = site[each, BIASES]
            store(w, at, load(w, at) + load(rate, at) * load(delta, site[each, PLACE]))


@lean_kernel
def _blame(sums: Singles, label: int, entropy: bool, squared: bool, delta: Singles) -> None:
    """The outputs' δ, or with `squared` the error's curvature in their sums."""
    largest, whole = sums[0], 0.0
    if entropy:
        for k in range(DIGITS):
            largest = sums[k] if sums[k] > largest else largest
        for k in range(DIGITS):
            # Smaller numbers would become subnormal further down, which some processors are very slow at.
            delta[k] = math.exp(sums[k] - largest) if sums[k] > largest - 30 else 0.0
            whole += delta[k]
    for k in range(DIGITS):
        if entropy:
            y = delta[k] / whole
            delta[k] = y - y * y if squared else (k == label) - y
        else:
            y = math.tanh(sums[k])
            slope = 1.0 - y * y
            delta[k] = slope * (slope if squared else (TARGET if k == label else -TARGET) - y)


@lean_kernel
def present(
    job: int, plan: Ints, sites: Ints, taps: Ints, links: Ints, entropy: bool, images: Singles, labels: Ints,
    w: Singles, w_back: Singles, rate: Singles, into: Singles, y: Singles, y_back: Singles, delta: Singles,
    sums: Singles,
) -> None:  # fmt: skip
    """Shows each image in turn and notes its `sums`; unless the job is OUTPUTS, adds its products `into` a vector.

    To learn, `into` and `w_back` are `w`, and `y_back` is `y`. For curvatures the last two hold squares.
    """
    outputs = sites[LAYERS - 1, 0, PLACE]
    for n in range(len(labels)):
        for row in range(SIDE):
            store(y, (row + MARGIN) * PADDED_SIDE + MARGIN, load(images, (n * SIDE + row) * SIDE))
        _forward(plan, sites, taps, w, y)
        store(sums, n * WIDTH, load(y, outputs))
        if job == CURVATURE:
            for at in range(0, len(y), WIDTH):
                store(y_back, at, load(y, at) * load(y, at))
        if job != OUTPUTS:
            _blame(y[outputs:], labels[n], entropy, job == CURVATURE, delta[outputs:])
            _backward(plan, sites, links, w_back, y_back, delta, job == CURVATURE)
            _add_products(plan, sites, taps, y_back, delta, rate, into)
