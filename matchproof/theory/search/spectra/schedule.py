"""The tactics on spectra, in the order in which those of one cost are tried."""

from matchproof.theory.search.spectra import diagonals, inequalities, laws, matrices, witnesses

TACTICS = (
    laws.learn_loewner_bounds,
    diagonals.learn_diagonal_bounds,
    inequalities.learn_determinant_bounds,
    matrices.learn_order_of_inverses,
    matrices.learn_about_roots,
    matrices.functional_calculus,
    matrices.uniqueness_of_the_root,
    matrices.order_of_squares,
    matrices.near_an_invertible_matrix,
    inequalities.spectral_bounds_on_both_sides,
    inequalities.eigenvectors_and_norms,
    inequalities.loewner_order,
    witnesses.an_extreme_eigenvector,
    witnesses.an_eigenbasis,
    witnesses.a_matrix_root,
)
