"""Checks a draft's tables and quoted numbers against each other, allowing for rounding."""
