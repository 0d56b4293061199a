"""Reads the data sets of the blocks, as published and as stand-ins. Nothing here needs torch."""
