"""`matchproof replay`."""

import json
from argparse import Namespace
from collections import Counter
from dataclasses import asdict

from matchproof.checking.replay import Replayed, replay_all, replay_standings
from matchproof.checking.replay.stored import read_report
from matchproof.console import counting, printable, progress

_MARKS = {"confirmed": "ok", "nothing-to-replay": "-", "failed": "FAILED"}
_WORDS = {"confirmed": "confirmed", "nothing-to-replay": "with nothing to replay", "failed": "failed"}


def _total(outcomes: list[Replayed]) -> str:
    counts = Counter(outcome.status for outcome in outcomes)
    return ", ".join(f"{counts[status]} {words}" for status, words in _WORDS.items() if counts[status])


def _table(claims: list[Replayed], standings: list[Replayed]) -> str:
    """A line for each claim and for each standing that fails, then the counts."""
    wrong = [outcome for outcome in standings if outcome.status == "failed"]
    width = min(max((len(outcome.id) for outcome in claims + wrong), default=0), 40)
    lines = [f"{_MARKS[o.status]:<6}  {o.verdict:<11}  {o.id:<{width}}  {o.detail}" for o in claims + wrong]
    totals = [f"{_total(claims)}." if claims else "The report holds no claims, so there is nothing to replay."]
    if standings:
        # The last line must not read as a success when a standing fails.
        totals.insert(len(totals) if wrong else 0, f"Standings: {_total(standings)}.")
    # A line break in a stored id could pass for the line of another claim.
    return "\n".join(printable(line.replace("\n", r"\n")) for line in (*lines, *[""] * bool(lines), *totals))


def main(options: Namespace) -> int:
    entries, ledger = read_report(options.report)
    with counting(len(entries), "claims") as count:
        claims = replay_all(entries, options.timeout, count)
        standings = replay_standings(ledger, entries, claims, options.timeout) if ledger else []
    progress("")
    ok = all(outcome.status != "failed" for outcome in claims + standings)
    document = {"ok": ok, "claims": [*map(asdict, claims)], "standings": [*map(asdict, standings)]}
    print(json.dumps(document, indent=2) if options.json else _table(claims, standings), flush=True)
    return 0 if ok else 1
