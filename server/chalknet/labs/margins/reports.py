"""What the labs of this chapter all report in the same way."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chalknet.arrays import Floats
from chalknet.data.samples import Samples
from chalknet.learners.learner import Classifier


def error_rates(learner: Classifier[Any, Any], samples: Samples) -> dict[str, float]:
    sets = {"train_error": (samples.x, samples.d), "test_error": (samples.test_x, samples.test_d)}
    return {name: float(np.mean(learner.predict(x) != d)) for name, (x, d) in sets.items() if len(x)}


def by_machine(found: Mapping[str, Floats]) -> dict[str, ArrayLike]:
    """Each array has a row for each class against the rest. With one machine in all, that row stands alone."""
    return {name: rows[0] if len(rows) == 1 else rows for name, rows in found.items()}
