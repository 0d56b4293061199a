"""The solvers behind inequalities: linear and semidefinite programmes, and changes of variable."""
