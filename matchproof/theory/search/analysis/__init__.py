"""The prover for claims about any function, any sequence or any law. It brings them down to matrices and numbers."""
