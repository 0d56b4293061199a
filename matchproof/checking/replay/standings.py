"""Whether the standings in a report follow from its claims' verdicts, roles and clauses."""

from collections import Counter
from collections.abc import Collection, Iterable
from graphlib import CycleError
from typing import Any

from matchproof.checking import standing_json
from matchproof.checking.replay.stored import NotConfirmed
from matchproof.checking.standing import Entry, Standing, assess
from matchproof.checking.verdict import Evidence, Result
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.spelling import ExpressionError

Json = dict[str, Any]

# The keys of a claim that a standing depends on.
_KEYS = ("source", "role", "expect", "corrects", "instance", "clause", "read_as", "unchecked", "slip")
# The first release did not write these. Its claims had no readings, slips or cores, so its standings are today's.
_LATER = ("gaps", "slips", "disputed")
_TEXTS = ("name", "part", "advice", "settled", "model", "still_open")


def _result(entry: Json) -> Result:
    """The claim without its formulas, which are replayed apart."""
    table = {key: entry["statement"][key] for key in _KEYS if key in entry["statement"]}
    try:
        return Result(parse_claim(entry["id"], table | {"show": "0 == 0"}), entry["verdict"], "", Evidence(), 0.0)
    except ExpressionError as error:
        raise NotConfirmed(f"the claim {entry['id']!r}: {error.key}: {error.cause}") from None


def _ledger(stored: list[Json], results: list[Result]) -> dict[str, Entry]:
    ledger = {
        one["source"]: Entry(one["source"], rests_on=tuple(one["rests_on"]), **{k: one[k] for k in _TEXTS if k in one})
        for one in stored
    }
    if len(ledger) < len(stored) or len({result.claim.id for result in results}) < len(results):
        raise NotConfirmed("a result or a claim is listed twice")
    used = [source for entry in ledger.values() for source in entry.rests_on]
    for source in (*used, *(result.claim.table.get("source") for result in results)):
        if source not in ledger:
            raise NotConfirmed(f"the ledger has no result {source!r}")
    return ledger


def _fault(stored: Json, standing: Standing, unconfirmed: Collection[str]) -> str:
    """The first way in which the stored standing differs from the derived one, or lacks evidence."""
    derived = standing_json.of_standing(standing)
    for key in ("statement", "proof", *derived, "unchecked", *_TEXTS):
        if stored.get(key) != derived.get(key) and (key in stored or key not in _LATER):
            return f"{key}: the claims give {derived.get(key)!r}, not {stored.get(key)!r}"
    lacking = (r.claim.id for r in (*standing.results, *standing.repairs) if r.claim.id in unconfirmed)
    return next((f"it needs the claim {name!r}, which is not confirmed" for name in lacking), "")


def rederive(report: Json, claims: Iterable[Json], unconfirmed: Collection[str]) -> list[tuple[str, str, str]]:
    """For each result of the report's `ledger`: its source, its stored standing, and what is wrong with that.

    Raises NotConfirmed if the ledger, the `summary` and the claims do not fit together.
    """
    stored, results = report["ledger"] or [], [_result(entry) for entry in claims]
    partial = {one["source"] for one in stored if one["statement"] in ("partly checked", "not checked")}
    try:
        standings = assess(_ledger(stored, results), results, partial)
    except CycleError:
        raise NotConfirmed("rests_on has a circle") from None
    faults = [_fault(one, standing, unconfirmed) for one, standing in zip(stored, standings, strict=True)]
    for name, counts in () if any(faults) else standing_json.summary(results, standings).items():
        if Counter(report["summary"][name]) != Counter(counts):
            raise NotConfirmed(f"summary: the counts of {name} are not those of the report")
    return [(str(one["source"]), str(one["statement"]), fault) for one, fault in zip(stored, faults, strict=True)]
