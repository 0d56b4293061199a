"""The smooth patterns along which pictures drift."""

import numpy as np

from matchproof.numerics.arrays import Floats


def smoothest(side: int, count: int) -> Floats:
    """The lowest non-constant DCT patterns of a square picture, as orthonormal columns."""
    from scipy.fft import idct

    waves = idct(np.eye(side), norm="ortho")
    lowest = sorted(np.ndindex(side, side), key=lambda k: k[0] ** 2 + k[1] ** 2)[1 : count + 1]
    return np.stack([np.outer(waves[i], waves[j]).ravel() for i, j in lowest], axis=1)
