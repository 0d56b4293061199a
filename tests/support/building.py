"""Short ways for tests to make claims and points."""

from fractions import Fraction
from functools import cache

import numpy as np
from hypothesis import strategies as st

from matchproof.numerics.exact.draws import Palette, exact
from matchproof.numerics.exact.point import Point
from matchproof.numerics.search.counterexamples import CounterexampleSearch
from matchproof.papers.matching import statements
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import prove


def claim(show, let=None, **more):
    return parse_claim("test", {"show": show, "let": let or {}, **more})


def point(of, **values):
    """From values shaped as in a report's counterexample."""
    sizes = {name: values.pop(name) for name in of.sizes}
    matrices = {name: np.array(value, dtype=object) for name, value in values.items()}
    return Point(sizes, {name: exact(m.reshape(len(m) if m.ndim else 1, -1)) for name, m in matrices.items()})


@st.composite
def matrices(draw, kind, rows, columns):
    """Matrices of Fractions of one type of the claim language."""
    return Palette(lambda n: draw(st.integers(0, n - 1))).draw(kind, rows, columns)


def fraction(x):
    return Fraction(int(x.p), int(x.q))


def searched(of, work, seed=0):
    search = CounterexampleSearch(of, seed)
    search.run(work)
    return search.findings


def is_provable(of):
    try:
        return bool(prove(of))
    except NoProof:
        return False


@cache
def paper_claims():
    derived = (parse_claim(found.id, found.table) for found in statements.derived())
    return {found.id: found for found in (*statements.stated(), *derived)}
