"""Kernel functions: inner products K(x, z) = φ(x)ᵀφ(z) in a space that is never built.

    linear       xᵀz
    polynomial   (xᵀz + 1)ᵖ
    Gaussian     exp(−‖x − z‖² / (2σ²))

scikit-learn's gamma is 1/(2σ²) for the Gaussian; for the polynomial, its gamma and coef0 are 1.

>>> points = np.array([[1.0, 0.0], [1.0, 1.0]])
>>> gram(SimilarityParams(kernel="polynomial", degree=2), points, points).tolist()
[[4.0, 4.0], [4.0, 9.0]]
"""

from typing import Literal

import numpy as np

from chalknet.arrays import Floats
from chalknet.learners.params import Params, number, option

Similarity = Literal["linear", "polynomial", "gaussian"]

FORMULAS: dict[Similarity, str] = {
    "linear": r"K(\mathbf x, \mathbf z) = \mathbf x^\top \mathbf z",
    "polynomial": r"K(\mathbf x, \mathbf z) = (\mathbf x^\top \mathbf z + 1)^p",
    "gaussian": r"K(\mathbf x, \mathbf z) = e^{-\|\mathbf x - \mathbf z\|^2 / 2\sigma^2}",
}


class SimilarityParams(Params):
    kernel: Similarity = option(
        "gaussian", "Kernel", "How alike two points count as.", names={"gaussian": "Gaussian"}
    )  # fmt: skip
    sigma: float = number(
        1.0, 1e-6, 1e9, "Width σ", "How far a point's influence reaches.",
        log=True, slider=(0.05, 5), when={"kernel": ("gaussian",)},
    )  # fmt: skip
    # Degree 8 is the highest that stays finite on the largest values that a data set may hold.
    degree: int = number(2, 1, 8, "Degree", "The power p in (xᵀz + 1)ᵖ.", when={"kernel": ("polynomial",)})


def gram(params: SimilarityParams, x: Floats, z: Floats) -> Floats:
    """K between each row of `x` (down) and each row of `z` (across)."""
    if params.kernel == "gaussian":
        # Distances do not depend on the origin, and one among the points loses fewer digits.
        origin = z[0] if len(z) else 0.0
        x, z = (x - origin) / params.sigma, (z - origin) / params.sigma
        exponents = x @ z.T
        exponents -= 0.5 * np.einsum("ij,ij->i", x, x)[:, None]
        exponents -= 0.5 * np.einsum("ij,ij->i", z, z)
        # The lower limit keeps exp away from subnormal numbers, which are slow.
        np.exp(np.clip(exponents, -200, 0, out=exponents), out=exponents)
        return exponents
    return _of_products(params, x @ z.T)


def gram_diagonal(params: SimilarityParams, x: Floats) -> Floats:
    """K(x, x) for each row."""
    return np.ones(len(x)) if params.kernel == "gaussian" else _of_products(params, np.einsum("ij,ij->i", x, x))


def _of_products(params: SimilarityParams, products: Floats) -> Floats:
    if params.kernel == "linear":
        return products
    base = products + 1
    powers = base.copy()
    for _ in range(params.degree - 1):
        powers *= base
    return powers
