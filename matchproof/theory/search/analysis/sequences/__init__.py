"""Natural numbers, sequences, series, products and powers."""
