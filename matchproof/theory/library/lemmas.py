"""Every lemma by its name. The kernel's facts answer to theirs here too, so that a caller need not tell them apart."""

import re
from collections.abc import Sequence

from matchproof.theory.kernel.rules import Theorem, fact, facts
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import (
    averages,
    blocks,
    concentration,
    convexity,
    coordinates,
    determinants,
    eigenvalues,
    events,
    exponentials,
    hadamard,
    independence,
    information,
    inverses,
    kronecker,
    lipschitz,
    markov,
    matrices,
    matrix_roots,
    means,
    moments,
    nuclear_norms,
    operator_norms,
    products,
    scalars,
    seminorms,
    singular_values,
    smoothness,
    vector_norms,
)
from matchproof.theory.library.record import Lemma, Sizes, instance, needs

TOPICS = (
    scalars,
    means,
    exponentials,
    matrices,
    seminorms,
    coordinates,
    determinants,
    inverses,
    blocks,
    kronecker,
    hadamard,
    eigenvalues,
    matrix_roots,
    operator_norms,
    singular_values,
    nuclear_norms,
    averages,
    products,
    vector_norms,
    information,
    markov,
    convexity,
    smoothness,
    lipschitz,
    moments,
    independence,
    events,
    concentration,
)
LEMMAS = {each.name: each for topic in TOPICS for each in vars(topic).values() if isinstance(each, Lemma)}


def named(name: str) -> Lemma | None:
    """The lemma that a user means by this name, in whatever case and with spaces, hyphens or underscores."""
    return LEMMAS.get(re.sub(r"[\s_–-]+", "-", name.strip().lower().replace("ö", "o")))


def lemma(name: str, values: Sequence[Poly], premises: Sequence[Theorem], sizes: Sizes | None = None) -> Theorem:
    """The instance of a lemma or a fact at these values."""
    return LEMMAS[name](values, premises, sizes) if name in LEMMAS else fact(name, values, premises)


def premises_of(name: str, values: Sequence[Poly], sizes: Sizes | None = None) -> list[Atom]:
    """What must be proved for the instance of a lemma or a fact at these values."""
    claim = LEMMAS[name].claim if name in LEMMAS else facts()[name]
    return needs(claim, instance(claim, values, sizes))
