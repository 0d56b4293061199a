"""`matchproof replay`."""

import json
from argparse import Namespace
from collections import Counter
from dataclasses import asdict

from matchproof.checking.replay import Replayed, replay_all
from matchproof.checking.replay.stored import read_entries
from matchproof.console import counting, printable, progress

_STATUSES = ("confirmed", "nothing-to-replay", "failed")


def _table(outcomes: list[Replayed]) -> str:
    if not outcomes:
        return "The report holds no claims, so there is nothing to replay."
    width = min(max(len(outcome.id) for outcome in outcomes), 40)
    marks = dict(zip(_STATUSES, ("ok", "-", "FAILED"), strict=True))
    lines = [f"{marks[o.status]:<6}  {o.verdict:<11}  {o.id:<{width}}  {o.detail}" for o in outcomes]
    counts = Counter(outcome.status for outcome in outcomes)
    words = dict(zip(_STATUSES, ("confirmed", "with nothing to replay", "failed"), strict=True))
    total = ", ".join(f"{counts[status]} {words[status]}" for status in _STATUSES if counts[status])
    # A line break in a stored id could pass for the line of another claim.
    return "\n".join(printable(line.replace("\n", r"\n")) for line in (*lines, "", f"{total}."))


def main(options: Namespace) -> int:
    entries = read_entries(options.report)
    with counting(len(entries), "claims") as count:
        outcomes = replay_all(entries, options.timeout, count)
    progress("")
    ok = all(outcome.status != "failed" for outcome in outcomes)
    document = {"ok": ok, "claims": [asdict(outcome) for outcome in outcomes]}
    print(json.dumps(document, indent=2) if options.json else _table(outcomes), flush=True)
    return 0 if ok else 1
