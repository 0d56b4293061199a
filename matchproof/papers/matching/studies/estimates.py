"""The library's estimators on many small data sets, as dense matrices that can be set against the truth."""

from collections.abc import Callable
from typing import Any

import numpy as np

from matchproof.numerics.arrays import Floats


def of_each(make: Callable[[], Any], *data: Floats) -> Floats:
    """A new estimator's Σ̂ for each data set. The data sets lie along the first axis."""
    found = [make().update(*parts).nuisance() for parts in zip(*data, strict=True)]
    return np.array([n.factor @ n.factor.T + (0 if n.diagonal is None else np.diag(n.diagonal)) for n in found])


def gaussian_rows(spectrum: Floats, count: int, repeats: int, rng: np.random.Generator) -> Floats:
    """At most d rows a data set, whose second moment has the law of that of `count` draws from N(0, diag(spectrum))."""
    d, k = len(spectrum), min(len(spectrum), count)
    # Bartlett: the triangle in the QR of count×d normals has χ on its diagonal and normals above it.
    triangle = np.triu(rng.standard_normal((repeats, k, d)), 1)
    triangle[:, range(k), range(k)] = np.sqrt(rng.chisquare(count - np.arange(k), (repeats, k)))
    triangle *= np.sqrt(spectrum * k / count)
    return triangle


def spectra(rows: Floats) -> Floats:
    """The eigenvalues of each data set's second moment, largest first."""
    return np.linalg.eigvalsh(rows.mT @ rows)[..., ::-1] / rows.shape[-2]
