"""The one training harness: experiment → runs → comparisons.

`design` declares arms and plans, `objectives` gives an arm's loss, `loop` trains, and `judging` tests predictions.
A task that fits `in_memory` uses those directly. A `block` adds tuning, a run folder and engines, in `grid`.
"""
