"""The operators of the claim language. Each is one record, which every reader of the tree looks up by name.

Variables, literals, binders, relations and connectives are no operators: they decide what is evaluated and in which
scope, so each reader handles them itself.
"""

from matchproof.theory.operators import arithmetic, blocks, linear_algebra, matrices, scalars, spectra, vectors
from matchproof.theory.operators.record import Hints, Operator

OPERATORS = {
    record.name: record
    for family in (arithmetic, scalars, vectors, matrices, blocks, linear_algebra, spectra)
    for record in vars(family).values()
    if isinstance(record, Operator)
}
_NO_HINTS = Hints()


def hints_of(op: str) -> Hints:
    """The hints of an operator, or empty ones for any other node."""
    return OPERATORS[op].hints if op in OPERATORS else _NO_HINTS
