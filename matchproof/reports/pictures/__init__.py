"""Pictures of a counterexample: its functions, laws and sequences. They are drawn from what report.json holds of it.

They are in floats, and decide nothing. What cannot be drawn is left out, since the exact values stand beside them.
"""

from collections.abc import Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import Any

import numpy as np

from matchproof.checking.replay.points import read_point
from matchproof.checking.replay.stored import NotConfirmed
from matchproof.reports.pictures import functions, laws, sequences
from matchproof.reports.pictures.scene import UNDRAWABLE, Picture, Scene
from matchproof.theory.language.claim import Claim

MOST_PICTURES = 3


def of_counterexample(claim: Claim, point: Mapping[str, Any], values: Mapping[str, Any]) -> list[Picture]:
    """The pictures of a stored point, and of the `values` that are stored beside it."""
    found: list[Picture] = []
    with suppress(NotConfirmed, *UNDRAWABLE), np.errstate(all="ignore"):
        scene = Scene(claim, read_point(claim, dict(point)), values)
        found.extend(islice(chain(functions.drawn(scene), laws.drawn(scene), sequences.drawn(scene)), MOST_PICTURES))
    return found
