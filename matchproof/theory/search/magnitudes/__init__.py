"""Upper bounds on norms and inner products, built up from those of their parts as lecture notes do."""
