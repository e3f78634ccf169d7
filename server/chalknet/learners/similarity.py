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
    left, right = factors(params, x, z)
    return of_products(params, left @ right.T)


def factors(params: SimilarityParams, x: Floats, z: Floats) -> tuple[Floats, Floats]:
    """Rows whose inner products give K through `of_products`. For the Gaussian, they give its exponent."""
    if params.kernel != "gaussian":
        return x, z
    # Distances do not depend on the origin, and one among the points loses fewer digits.
    origin = z[0] if len(z) else 0.0
    x, z = (x - origin) / params.sigma, (z - origin) / params.sigma
    left = np.column_stack([x, -0.5 * np.einsum("ij,ij->i", x, x), np.ones(len(x))])
    return left, np.column_stack([z, np.ones(len(z)), -0.5 * np.einsum("ij,ij->i", z, z)])


def gram_diagonal(params: SimilarityParams, x: Floats) -> Floats:
    """K(x, x) for each row."""
    return np.ones(len(x)) if params.kernel == "gaussian" else of_products(params, np.einsum("ij,ij->i", x, x))


def of_products(params: SimilarityParams, products: Floats) -> Floats:
    """Turns inner products into kernel values, in place."""
    if params.kernel == "gaussian":
        # The lower limit keeps exp away from subnormal numbers, which are slow.
        np.exp(products.clip(-200, 0, out=products), out=products)
    elif params.kernel == "polynomial":
        products += 1
        base = products.copy()
        for _ in range(params.degree - 1):
            products *= base
    return products
