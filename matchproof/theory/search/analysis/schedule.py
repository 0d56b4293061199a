"""Every method, in the order in which they are tried."""

from matchproof.theory.search.analysis import logic
from matchproof.theory.search.analysis.functions import conditions, regularity, values, violations
from matchproof.theory.search.analysis.probability import methods as probability
from matchproof.theory.search.analysis.probability.tails import methods as tails
from matchproof.theory.search.analysis.rates import averages as iterates
from matchproof.theory.search.analysis.rates import horizon, steps, stochastic
from matchproof.theory.search.analysis.sequences import (
    averages,
    bridges,
    counts,
    elliptical,
    geometric,
    guesses,
    invariants,
    quantifiers,
    recursions,
    trajectories,
)

METHODS = (
    counts.counting,
    logic.each_conjunct,
    logic.de_morgan,
    logic.opposite_inequality,
    stochastic.by_a_potential_on_average,
    logic.without_search,
    logic.last_alternative,
    quantifiers.unrolled,
    logic.arbitrary_value,
    quantifiers.name_a_witness,
    steps.best_of_the_steps,
    conditions.has_a_subgradient,
    iterates.best_iterate,
    quantifiers.some_term_by_the_mean,
    quantifiers.guess_a_witness,
    # Means.
    probability.by_the_condition,
    probability.has_a_mean,
    probability.almost_surely,
    probability.as_written,
    # Tails.
    tails.has_a_generating_function,
    tails.bound_a_tail,
    tails.bound_a_generating_function,
    tails.bound_a_maximum,
    probability.by_means,
    # Functions.
    regularity.differentiable,
    regularity.computed_gradients,
    conditions.differentiable_across_kinks,
    violations.at_two_points,
    conditions.convex,
    conditions.smooth,
    conditions.lipschitz_by_layers,
    conditions.lipschitz_by_parts,
    conditions.by_definition,
    conditions.lipschitz_by_slopes,
    values.by_one_inequality,
    iterates.averaged_iterate,
    values.jensen,
    steps.performance_estimation,
    horizon.after_enough_steps,
    iterates.best_value,
    horizon.by_a_potential_alone,
    horizon.by_a_potential,
    values.by_inequalities,
    # Sequences.
    trajectories.by_the_layers,
    trajectories.by_the_triangle,
    bridges.best_step,
    bridges.one_after_another,
    bridges.horizon_out_of_the_sum,
    guesses.learn_invariants,
    invariants.at_a_glance,
    elliptical.elliptical_potential,
    geometric.from_the_first_term,
    recursions.by_standard_sums,
    invariants.by_induction,
    recursions.sum_the_recursions,
    bridges.products_by_exponentials,
    averages.without_a_denominator,
    averages.term_by_term,
    invariants.by_a_stronger_invariant,
    bridges.over_positions,
    logic.as_matrices,
    recursions.count_the_steps,
)
