"""Every method, in the order in which they are tried."""

from matchproof.theory.search.analysis import logic
from matchproof.theory.search.analysis.functions import regularity, values
from matchproof.theory.search.analysis.sequences import counts, quantifiers

METHODS = (
    counts.counting,
    logic.each_conjunct,
    logic.de_morgan,
    logic.opposite_inequality,
    logic.without_search,
    logic.last_alternative,
    quantifiers.unrolled,
    logic.arbitrary_value,
    quantifiers.name_a_witness,
    quantifiers.some_term_by_the_mean,
    quantifiers.guess_a_witness,
    # Functions.
    regularity.differentiable,
    values.by_inequalities,
    # Rates.
    # Sequences.
    # Means.
    # Tails.
    logic.as_matrices,
)
