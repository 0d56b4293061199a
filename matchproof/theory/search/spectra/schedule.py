"""The tactics on spectra, in the order in which those of one cost are tried."""

from matchproof.theory.search.spectra import (
    determinants,
    diagonals,
    inequalities,
    laws,
    matrices,
    values,
    witnesses,
)

TACTICS = (
    laws.learn_loewner_bounds,
    values.read_as_norms,
    diagonals.learn_diagonal_bounds,
    determinants.learn_determinant_bounds,
    determinants.an_eigenvalue_vanishes,
    determinants.name_a_null_vector,
    matrices.learn_order_of_inverses,
    matrices.learn_about_roots,
    matrices.functional_calculus,
    matrices.uniqueness_of_the_root,
    matrices.in_the_eigenbasis,
    matrices.order_of_squares,
    matrices.near_an_invertible_matrix,
    values.one_value_at_a_time,
    inequalities.spectral_bounds_on_both_sides,
    inequalities.loewner_order_of_diagonals,
    inequalities.eigenvectors_and_norms,
    inequalities.row_and_column_sums,
    inequalities.loewner_order,
    inequalities.sum_of_all_eigenvalues,
    witnesses.an_extreme_eigenvector,
    witnesses.an_eigenbasis,
    witnesses.a_matrix_root,
)
