"""Tables of numbers: data files as people save them, and the audit of a draft's tables."""
