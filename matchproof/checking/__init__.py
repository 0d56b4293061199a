"""From claims to verdicts: the examination of each in a worker, the advice after it, standings, and replay."""
