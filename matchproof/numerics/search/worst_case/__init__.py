"""Tunes functions, sequences and numbers in floats until a claim fails. Nothing here is trusted.

`plan.py` orders the assumptions as steps. `runs.py` takes those steps for many values of the `knobs.py` at once in
floats, and `exact_run.py` for one. `search.py` turns the knobs, and has each point that it finds judged exactly.
"""
