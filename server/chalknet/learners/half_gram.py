"""A Gram matrix kept as K = U + Uᵀ, which halves the work of building it and the memory read in using it.

>>> matrix = HalfGram(SimilarityParams(kernel="linear"), np.array([[1.0], [2.0]]))
>>> matrix.times(np.eye(2)).tolist(), matrix.trace
([[1.0, 2.0], [2.0, 4.0]], 5.0)
"""

import numpy as np

from chalknet.arrays import Floats
from chalknet.learners.kernel import vector_kernel
from chalknet.learners.similarity import SimilarityParams, factors, of_products

_BAND = 32


class HalfGram:
    """U is stored a band of rows after another, each from its diagonal block on, with that block halved."""

    def __init__(self, params: SimilarityParams, x: Floats) -> None:
        self._count, self._padded = len(x), -(-len(x) // _BAND) * _BAND
        left, right = np.zeros((2, self._padded, x.shape[1] + 2 * (params.kernel == "gaussian")))
        left[: len(x)], right[: len(x)] = factors(params, x, x)
        columns = right.T.copy()
        self._entries = np.empty(self._padded * (self._padded + _BAND) // 2)
        self.trace, rest = 0.0, self._entries
        for first in range(0, len(x), _BAND):
            size = _BAND * (self._padded - first)
            band, rest = rest[:size].reshape(_BAND, -1), rest[size:]
            of_products(params, np.matmul(left[first : first + _BAND], columns[:, first:], out=band))
            self.trace += float(band.diagonal()[: len(x) - first].sum())
            band[:, :_BAND] *= 0.5

    def times(self, rows: Floats) -> Floats:
        """`rows` times K."""
        vectors, product = np.zeros((2, len(rows), self._padded))
        vectors[:, : self._count] = rows
        _multiply(self._entries, vectors, product)
        return product[:, : self._count]


@vector_kernel
def _multiply(entries: Floats, vectors: Floats, product: Floats) -> None:
    """Four rows of U at a time, each entry serving both U and Uᵀ while it is in a register."""
    place = 0
    for i in range(0, vectors.shape[1], 4):
        first = i - i % _BAND
        length = vectors.shape[1] - first
        u0, u1 = entries[place:], entries[place + length :]
        u2, u3 = entries[place + 2 * length :], entries[place + 3 * length :]
        place += 4 * length
        for k in range(len(vectors)):
            v, out = vectors[k, first:], product[k, first:]
            v0, v1, v2, v3 = vectors[k, i], vectors[k, i + 1], vectors[k, i + 2], vectors[k, i + 3]
            s0 = s1 = s2 = s3 = 0.0
            for j in range(length):
                a, b, c, d, value = u0[j], u1[j], u2[j], u3[j], v[j]
                s0, s1, s2, s3 = s0 + a * value, s1 + b * value, s2 + c * value, s3 + d * value
                out[j] += a * v0 + b * v1 + c * v2 + d * v3
            product[k, i] += s0
            product[k, i + 1] += s1
            product[k, i + 2] += s2
            product[k, i + 3] += s3
