"""The prover on eigenvalues, norms of matrices and matrix roots. It reduces a goal to one about numbers alone."""
