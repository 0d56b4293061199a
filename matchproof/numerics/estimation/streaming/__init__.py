"""The estimators D1 to D7, which take their samples a batch at a time."""
