"""Back-propagation (Werbos, 1974; Rumelhart, Hinton and Williams, 1986), eight units at a time.

    forward:   y_j = φ(b_j + Σ_i w_ij y_i)
    blame:     δ_k = φ′ (d_k − y_k) at an output, or just d_k − y_k under cross-entropy
    backward:  δ_i = φ′ Σ_j w_ij δ_j
    gradient:  −∂E/∂w_ij = y_i δ_j

`y` and `delta` hold a row for each sample, in which every layer is padded to whole groups of lanes. `w` holds, for
each group of units, its weights from each input and then its biases. `Network` lays these out, and writes the `plan`.
"""

import math

from chalknet.arrays import Floats, Ints
from chalknet.learners.kernel import inline_kernel, nested_kernel
from chalknet.learners.lanes import (
    LANES,
    Lanes,
    at_least,
    column,
    every,
    exceeds,
    first,
    load,
    load_one,
    store,
    tanh,
    total,
    with_lane,
)

LINEAR, TANH, LOGISTIC, RELU, SOFTMAX = range(5)
UNITS, GROUPS, PLACE, WEIGHTS, KIND = range(5)
"""The plan's columns: a layer's size, its groups of lanes, where it starts in a row and in `w`, and its φ.

The rows are the inputs, each layer, and lastly the place of the output layer's sums, which ends a row of `y`.
"""


@inline_kernel
def _activate(kind: int, s: Lanes) -> Lanes:
    if kind == TANH:
        return tanh(s, 1.0)
    if kind == LOGISTIC:
        return 0.5 + 0.5 * tanh(s, 0.5)
    return at_least(s, 0.0) if kind == RELU else s


@inline_kernel
def _slope(kind: int, y: Lanes) -> Lanes:
    """φ′, from the unit's output."""
    if kind == TANH:
        return 1.0 - y * y
    if kind == LOGISTIC:
        return y - y * y
    return exceeds(y, 0.0) if kind == RELU else every(1.0)


@nested_kernel
def forward(plan: Ints, w: Floats, y: Floats, rows: int, stride: int) -> None:
    """Fills each row of `y` from the inputs at its start."""
    last = len(plan) - 2
    for layer in range(1, last + 1):
        inputs, kind = plan[layer - 1, UNITS], plan[layer, KIND]
        for group in range(plan[layer, GROUPS]):
            weights = plan[layer, WEIGHTS] + LANES * group * (inputs + 1)
            source, target = plan[layer - 1, PLACE], plan[layer, PLACE] + LANES * group
            sums = plan[last + 1, PLACE] + LANES * group
            for row in range(rows):
                start = row * stride
                # Two running sums, so that neither waits for the other.
                s, other = load(w, weights + LANES * inputs), every(0.0)
                i = 0
                while i + 1 < inputs:
                    s += load(w, weights + LANES * i) * load_one(y, start + source + i)
                    other += load(w, weights + LANES * (i + 1)) * load_one(y, start + source + i + 1)
                    i += 2
                if i < inputs:
                    other += load(w, weights + LANES * i) * load_one(y, start + source + i)
                s += other
                store(y, start + target, _activate(kind, s))
                if layer == last:
                    store(y, start + sums, s)
    if plan[last, KIND] == SOFTMAX:
        for row in range(rows):
            _softmax(y, row * stride + plan[last, PLACE], plan[last, UNITS])


@inline_kernel
def _softmax(y: Floats, start: int, count: int) -> None:
    largest, whole = y[start], 0.0
    for k in range(start, start + count):
        largest = y[k] if y[k] > largest else largest
    for k in range(start, start + count):
        y[k] = math.exp(y[k] - largest)
        whole += y[k]
    for k in range(start, start + count):
        y[k] /= whole


@nested_kernel
def backward(plan: Ints, w: Floats, y: Floats, delta: Floats, rows: int, stride: int, blame: int) -> float:
    """Fills each row of `delta`, and returns Σδ².

    At the outputs `delta` arrives holding the targets, and `blame` is the φ whose slope scales their errors.
    With `blame` below 0 it arrives holding the outputs' δ instead.
    """
    last, squares = len(plan) - 2, every(0.0)
    for row in range(rows):
        for group in range(plan[last, GROUPS]):
            at = row * stride + plan[last, PLACE] + LANES * group
            own = load(delta, at)
            if blame >= 0:
                output = load(y, at)
                own = first((own - output) * _slope(blame, output), plan[last, UNITS] - LANES * group)
                store(delta, at, own)
            squares += own * own
    for layer in range(last - 1, 0, -1):
        units, kind, weights = plan[layer, UNITS], plan[layer, KIND], plan[layer + 1, WEIGHTS]
        units_above, groups_above = plan[layer + 1, UNITS], plan[layer + 1, GROUPS]
        for row in range(rows):
            above = row * stride + plan[layer + 1, PLACE]
            for group in range(plan[layer, GROUPS]):
                sums, outgoing, left = every(0.0), weights + LANES * LANES * group, units - LANES * group
                if units_above <= LANES // 2:
                    # The same sums for eight units at once, which is sooner done when there are few terms.
                    for j in range(units_above):
                        sums += first(column(w, outgoing + j), left) * load_one(delta, above + j)
                else:
                    for lane in range(left if left < LANES else LANES):
                        s = every(0.0)
                        for j in range(groups_above):
                            s += load(w, outgoing + LANES * (j * (units + 1) + lane)) * load(delta, above + LANES * j)
                        sums = with_lane(sums, lane, total(s))
                at = row * stride + plan[layer, PLACE] + LANES * group
                own = sums * _slope(kind, load(y, at))
                store(delta, at, own)
                squares += own * own
    return total(squares)


@nested_kernel
def add_products(plan: Ints, sums: Floats, y: Floats, delta: Floats, rows: int, stride: int, rate: float) -> None:
    """Adds rate · y_i δ_j, for each row, to `sums`: a gradient that is being gathered, or the weights themselves."""
    for layer in range(1, len(plan) - 1):
        inputs, source, target = plan[layer - 1, UNITS], plan[layer - 1, PLACE], plan[layer, PLACE]
        for group in range(plan[layer, GROUPS]):
            weights = plan[layer, WEIGHTS] + LANES * group * (inputs + 1)
            for row in range(rows):
                push = rate * load(delta, row * stride + target + LANES * group)
                for i in range(inputs):
                    at = weights + LANES * i
                    store(sums, at, load(sums, at) + push * load_one(y, row * stride + source + i))
                store(sums, weights + LANES * inputs, load(sums, weights + LANES * inputs) + push)
