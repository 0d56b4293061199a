"""Many Gaussian data sets at once, each reduced to a few rows with the same second moment."""

import numpy as np

from matchproof.numerics.arrays import Floats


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
