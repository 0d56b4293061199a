"""Between exact values and floating point."""
