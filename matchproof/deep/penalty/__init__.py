"""The Jacobian penalty, and its weight and schedule in training."""
