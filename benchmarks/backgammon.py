"""Rating and learning backgammon positions, against scikit-learn's network on the same inputs and weights."""

import numpy as np
from sklearn.neural_network import MLPClassifier

from benchmarks.timing import race
from chalknet.arrays import Floats
from chalknet.learners.backgammon.games import TEACHER, Referee
from chalknet.learners.backgammon.rater import Rater
from chalknet.learners.backgammon.rules import OFF, THEIRS, Boards, Moves, roll, turned


def dense_inputs(boards: Boards) -> Floats:
    """All 208 inputs of each board, written out."""
    inputs = np.stack([boards > 0, boards > 1, boards > 2, 0.5 * np.maximum(boards - 3, 0)], axis=-1)
    inputs[:, [OFF, THEIRS]] = boards[:, [OFF, THEIRS], None] * np.array([0, 0, 0, 0.2])
    return inputs.reshape(len(boards), -1)


def main() -> None:
    rater = Rater((24, 24))
    weights = rater.network.random_weights(np.random.default_rng(0))
    rater.take(weights)
    boards = np.vstack([Referee(rater).play(TEACHER, TEACHER, stream).boards[:-1] for stream in range(10)])
    x, won = dense_inputs(boards), np.arange(len(boards)) % 2
    peer = MLPClassifier(
        (24, 24), "tanh", solver="sgd", alpha=0, batch_size=1, learning_rate_init=0.01, momentum=0, shuffle=False
    ).partial_fit(x[:1], won[:1], classes=[0, 1])
    layers = rater.network.layers(weights.copy())
    peer.coefs_, peer.intercepts_ = [layer[:-1] for layer in layers], [layer[-1] for layer in layers]

    turns = [(turned(board), Moves().find(turned(board), *roll(0, turn)).copy()) for turn, board in enumerate(boards)]
    written = [dense_inputs(after) for _, after in turns]
    assert np.allclose(rater.ratings(*turns[0]), peer.predict_proba(written[0])[:, 1])
    race(
        f"rate the moves of {len(turns)} turns, scikit-learn",
        lambda: [rater.ratings(*turn) for turn in turns],
        lambda: [peer.predict_proba(inputs) for inputs in written],
        2,
    )

    rater.learn(boards, won.astype(float), 0.01)
    assert np.allclose(peer.partial_fit(x, won).coefs_[0], rater.network.layers(rater.weights())[0][:-1])
    race(
        f"learn {len(boards)} positions, scikit-learn",
        lambda: rater.learn(boards, won.astype(float), 0.01),
        lambda: peer.partial_fit(x, won),
        2,
    )
