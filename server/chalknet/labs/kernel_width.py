"""A Gaussian kernel's width that suits the data, for when the user has not chosen one."""

import math
from typing import Any, TypeVar

import numpy as np

from chalknet.data.samples import Samples
from chalknet.learners.params import number
from chalknet.learners.similarity import SimilarityParams
from chalknet.picture import figure

P = TypeVar("P", bound=SimilarityParams)

_NARROWEST = 1e-6


def width_setting() -> Any:
    return number(
        0.0, 0, 1e9, "Width σ", "How far a point's influence reaches. 0 is half a typical distance between points.",
        log=True, slider=(0.05, 5), when={"kernel": ("gaussian",)}, zero="auto",
    )  # fmt: skip


def with_width(settings: P, samples: Samples) -> P:
    """Distances grow with the number of features, so a fixed σ would leave each point of a wide table on its own.

    The spread is that of the data as it was loaded, so editing points does not change the kernel.
    """
    deviations = samples.data.spread.deviation[:-1] / samples.inputs.size
    sigma = settings.sigma or float(np.linalg.norm(deviations)) / math.sqrt(2)
    return settings.model_copy(update={"sigma": max(sigma, _NARROWEST)})


def width_note(settings: SimilarityParams, used: SimilarityParams) -> str:
    automatic = settings.kernel == "gaussian" and not settings.sigma
    return f"The automatic width is σ = {figure(used.sigma)}." if automatic else ""
