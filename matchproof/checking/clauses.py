"""Groups a result's claims into clauses, and each clause's claims into its readings."""

from collections.abc import Iterable
from dataclasses import dataclass

from matchproof.checking.verdict import HOLDS, Result

FAILS = ("refuted", "ill-posed")


@dataclass(frozen=True)
class Reading:
    """One way to take a clause. It asserts all of its claims, so it fails if one of them does."""

    words: str
    results: tuple[Result, ...]

    @property
    def failures(self) -> tuple[Result, ...]:
        return tuple(result for result in self.results if result.verdict in FAILS)

    @property
    def holds(self) -> bool:
        return all(result.verdict in HOLDS for result in self.results)


@dataclass(frozen=True)
class Clause:
    """One thing that a statement or a step of its proof says."""

    name: str
    readings: tuple[Reading, ...]

    @property
    def failures(self) -> tuple[Result, ...]:
        """Its failing claims if it fails on every reading, and otherwise none."""
        each = [reading.failures for reading in self.readings]
        return tuple(result for results in each for result in results) if all(each) else ()

    @property
    def is_disputed(self) -> bool:
        """Whether it fails on some reading, but not on all."""
        return not self.failures and any(reading.failures for reading in self.readings)


def is_reading(result: Result) -> bool:
    return "read_as" in result.claim.table


def clauses(results: Iterable[Result]) -> tuple[Clause, ...]:
    """The clauses of these claims. Those that name one `clause` are its readings, and any other stands alone."""
    found: dict[tuple[str, str], dict[str, list[Result]]] = {}
    for result in results:
        table = result.claim.table
        key = (table["clause"], "") if is_reading(result) else ("", result.claim.id)
        found.setdefault(key, {}).setdefault(table.get("read_as", ""), []).append(result)
    return tuple(
        Clause(name, tuple(Reading(words, tuple(claims)) for words, claims in readings.items()))
        for (name, _), readings in found.items()
    )
