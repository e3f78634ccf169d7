"""The speech lab's panels: a word's path over the map, its spectra, its hit maps, and what the perceptron reads."""

from collections.abc import Sequence

import numpy as np

from chalknet.arrays import Floats, Ints
from chalknet.data.cepstra import BANDS, FLOOR, HOP
from chalknet.data.media import SAMPLE_RATE
from chalknet.learners.som import Som
from chalknet.picture import AnyMark, Axis, Boxes, Cells, Field, Lines, Panel, Points, Text, bare, percent

_TINTS = np.array([[-0.25, -0.12, 0.1], [0.42, -0.1, -0.42], [-0.12, 0.36, -0.2]])
"""How loudness, and the next two cepstral coefficients, add red, green and blue."""
_LONGEST_LABEL = 10


def _visited(som: Som, winners: Ints) -> tuple[Floats, Ints]:
    """The places on a path, and how many frames it stays at each."""
    starts = np.flatnonzero(np.diff(winners, prepend=-1))
    return som.grid.places[winners[starts]], np.diff(starts, append=len(winners))


def word_map(som: Som, title: str, winners: Ints, others: Sequence[Ints], note: str) -> Panel:
    places = som.grid.places
    colors = np.clip(0.6 + 1.5 * som.weights[:, :3] @ _TINTS, 0.05, 0.98)
    marks: list[AnyMark] = [Cells(places, colors, palette="rgb", shape="hex", opacity=0.4)]
    for index, other in enumerate(others):
        nudged = _visited(som, other)[0] + (0.12, -0.12)[index % 2]
        marks.append(Lines(nudged, role="ink", width=1.3, opacity=0.45, legend="" if index else "other takes"))
    if len(winners):
        xy, stays = _visited(som, winners)
        marks.append(Lines(xy, role="update", width=3.5))
        marks.append(Points(xy, role="update", shape="dot", sizes=2.5 + 1.6 * np.sqrt(stays)))
        marks.append(Points(xy[[0, -1]], role="update", shape="ring", size=11, labels=["start", "end"]))
    right, top = places.max(axis=0)
    x, y = bare(-0.6, right + 0.6), bare(-0.7, top + 0.7)
    return Panel("map", title, x, y, marks, place="stage", equal=True, width=1.9, note=note)


def reading(vocabulary: Sequence[str], beliefs: Floats, said: int | None, examples: Ints) -> Panel:
    """`examples` holds the utterance that a click on each word plays."""
    rows = -np.arange(len(vocabulary), dtype=np.float64)
    best, zeros = int(beliefs.argmax()), np.zeros(len(vocabulary))
    bars = np.column_stack([zeros, rows - 0.38, beliefs[: len(rows)], rows + 0.38])
    tips = [f"{word}: {percent(belief)}. Click to hear it." for word, belief in zip(vocabulary, beliefs, strict=False)]
    lanes = np.column_stack([zeros - 0.55, rows - 0.44, zeros + 1, rows + 0.44])
    names = [word if len(word) <= _LONGEST_LABEL else word[: _LONGEST_LABEL - 1] + "…" for word in vocabulary]
    marks: list[AnyMark] = [
        Boxes(lanes, role="faint", fill=0.3, tap="show", sound="word", keys=examples, tips=tips),
        Boxes(bars, role="before"),
        Boxes(bars[best : best + 1], role="update" if said in (None, best) else "alert"),
        Text(np.column_stack([zeros - 0.04, rows]), names, align="right"),
    ]
    if said is not None:
        marks.append(Boxes(lanes[[said]], role="update", fill=0, width=2))
    y = bare(0.45 - max(len(rows), 10), 0.55)
    return Panel("reading", "Read as", bare(-0.58, 1.03), y, marks, place="stage", note="Click a word to hear it.")


def spectrogram(spectra: Floats) -> Panel:
    seconds = len(spectra) * HOP / SAMPLE_RATE
    field = Field(spectra.T, (0, seconds, 0, BANDS), palette="heat", low=float(np.log(FLOOR)), high=-0.5)
    y = Axis("frequency", 0, BANDS, ticks=[(2, "low"), (BANDS - 2, "high")])
    return Panel("spectra", "Its spectrum over time", Axis("seconds", 0, seconds), y, [field], place="below")


def hit_maps(som: Som, hits: Floats) -> Panel:
    places, parts = som.grid.places, len(hits)
    right, top = places.max(axis=0)
    shifts = np.arange(parts)[:, None, None] * np.array([right + 2, 0])
    cells = Cells((places + shifts).reshape(-1, 2), np.sqrt(hits).ravel(), palette="heat", shape="hex", low=0, high=0.5)
    x, y = bare(-0.7, parts * (right + 2) - 1.3), bare(-0.7, top + 0.7)
    return Panel("hits", "Hit maps, from start to end", x, y, [cells], place="below", equal=True, width=1.4)


def confusions(vocabulary: Sequence[str], said: Ints, read: Ints, utterances: Ints) -> Panel:
    count = max(len(vocabulary), 1)
    pairs, first, times = np.unique(said * count + read, return_index=True, return_counts=True)
    rows, columns = np.divmod(pairs, count)
    sizes = (0.45 + 0.55 * np.sqrt(times / times.max(initial=1))) * min(75 / count, 8)
    tips = np.array(
        [f"{vocabulary[r]} read as {vocabulary[c]}: {n}" for r, c, n in zip(rows, columns, times, strict=True)]
    )
    marks = [
        Points(
            np.column_stack([columns, -rows])[chosen], role="alert" if wrong else "before", shape="dot",
            sizes=sizes[chosen] + 2 * wrong, tips=tips[chosen].tolist(),
            tap="show", sound="word", keys=utterances[first[chosen]],
        )
        for wrong, chosen in ((False, rows == columns), (True, rows != columns))
    ]  # fmt: skip
    x, y = Axis("read as", -0.7, count - 0.3, ticks=()), Axis("said", 0.3 - count, 0.7, ticks=())
    return Panel("confusions", "Test words: click a mistake", x, y, marks)
