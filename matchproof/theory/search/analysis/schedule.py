"""Every method, in the order in which they are tried."""

from matchproof.theory.search.analysis import logic

METHODS = (
    logic.each_conjunct,
    logic.de_morgan,
    logic.opposite_inequality,
    logic.without_search,
    logic.last_alternative,
    logic.arbitrary_value,
    # Functions.
    # Rates.
    # Sequences.
    # Means.
    # Tails.
    logic.as_matrices,
)
