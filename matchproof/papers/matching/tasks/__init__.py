"""Kinds of task. Each turns a data set into rows, a network, a loss, a score and an estimate of the nuisance."""
