"""Anchors, and the short forms in which one part of the report names another."""

import re
from collections import Counter
from collections.abc import Iterable

from matchproof.checking.clauses import FAILS, is_reading
from matchproof.checking.standing import Standing, is_special
from matchproof.checking.verdict import Result
from matchproof.reports.model import Badge, Line, Link, joined
from matchproof.reports.phrases import title
from matchproof.reports.record import Record


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", text.lower())[:100].strip("-")


def verdict_badge(result: Result) -> Badge:
    if is_special(result) and result.verdict != "unknown":
        return Badge("special case", f"{result.verdict} in a special case")
    is_narrow = is_reading(result) and result.verdict in FAILS
    return Badge(result.verdict, f"{result.verdict} on this reading" * is_narrow)


def counted(outcomes: Iterable[str]) -> Line:
    return joined([Badge(word, f"{count} {word}") for word, count in Counter(outcomes).most_common()], " ")


class Links:
    """`shown` are the standings that the report prints: all of them, unless the run was of named claims."""

    def __init__(self, record: Record) -> None:
        is_whole = all(standing.is_complete for standing in record.ledger)
        self.shown = {one.entry.source: one for one in record.ledger if is_whole or one.results}
        self._taken: set[str] = set()
        # Two files may hold the same id.
        self._claims = {(r.file, r.claim.id): self._fresh(f"claim-{slug(r.claim.id)}") for r in record.results}
        self._results = {source: self._fresh(f"result-{slug(source)}") for source in self.shown}

    def _fresh(self, wanted: str) -> str:
        anchor, copies = wanted, 1
        while anchor in self._taken:
            copies += 1
            anchor = f"{wanted}--{copies}"
        self._taken.add(anchor)
        return anchor

    def to_claim(self, result: Result) -> Link:
        return Link(self._claims[result.file, result.claim.id], title(result))

    def judged(self, result: Result) -> Line:
        return verdict_badge(result), " ", self.to_claim(result)

    def of_result(self, standing: Standing) -> str:
        return self._results[standing.entry.source]

    def to_result(self, source: str) -> Line:
        return Link(self._results[source], self.shown[source].label) if source in self._results else source

    def to_results(self, sources: Iterable[str]) -> Line:
        return joined([self.to_result(source) for source in sources])
