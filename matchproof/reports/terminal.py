"""The short tables that the commands print."""

import json
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from matchproof.checking.clauses import FAILS, is_reading
from matchproof.checking.standing import (
    ESTABLISHED,
    PROOF_WORDS,
    PROOFS,
    STATEMENT_WORDS,
    STATEMENTS,
    Standing,
    corrections,
    is_special,
)
from matchproof.checking.verdict import Result
from matchproof.console import message, one_line
from matchproof.deep.runner.results import Experiment
from matchproof.numerics.exact import compact
from matchproof.reports import scores
from matchproof.reports.phrases import audit_name, decided, interval, measure, title
from matchproof.reports.record import Record
from matchproof.tables.audit.result import DOUBTS, OUTCOMES, Audit
from matchproof.theory.language.claim import VERDICTS, quotes

# With more of the paper's claims than this, only the unexpected ones get a line.
LISTED_CLAIMS = 30


def _listed(shown: Any) -> Any:
    if not isinstance(shown, dict):
        return shown
    rows = [[x or "…" for x in row] if any(row) else None for row in compact.excerpt(shown)]
    return [(row if len(shown["shape"]) == 2 else row[0]) if row else "…" for row in rows]


def _point(values: dict[str, object]) -> str:
    text = ", ".join(f"{name} = {json.dumps(_listed(shown), ensure_ascii=False)}" for name, shown in values.items())
    return re.sub(r"\d{200,}", lambda n: f"{n[0][:20]}…{n[0][-20:]} ({len(n[0]):,} digits)", text.replace('"', ""))


def _advice(result: Result) -> Iterator[str]:
    yield from (f"proved if you {suggestion.change}" for suggestion in result.suggestions)
    if result.unneeded:
        yield f"also proved without: {'; '.join(result.unneeded.assumptions)}"
    if result.advice.stopped:
        yield f"the verdict is final; only the search for nearby claims was cut short ({result.advice.stopped})"


def _details(result: Result) -> Iterator[str]:
    evidence = result.evidence
    if (witness := evidence.false_at or evidence.undefined_at) and witness.point:
        yield f"at {_point(witness.point)}"
    if witness and (sides := {name: shown for name, shown in witness.values.items() if name.endswith(" side")}):
        yield _point(sides)
    for k, (status, point) in enumerate(result.steps, 1):
        if status != "proved":
            yield f"step {k} {'is unproved' if point is None else 'fails at ' + _point(point)}"
    for aside in evidence.asides:
        if aside.key == "given":
            yield f"the cited '{result.claim.given[aside.position].name}' fails at {_point(aside.false_at or {})}"
    if evidence.stopped and evidence.stopped not in result.reason:
        final = f"the verdict is final; only the further tests were cut short ({evidence.stopped})"
        yield final if result.verdict in ("proved", "refuted") else evidence.stopped
    if line := decided(result):
        yield line
    yield from _advice(result)


def of_claim(result: Result) -> str:
    """One verdict with its evidence, for a prompt or a failing test."""
    head = f"{result.verdict}: {' '.join(result.claim.table['show'].split())}  ({result.reason})"
    return "\n".join(map(one_line, [head, *(f"  {line}" for line in _details(result))]))


def _failures(standing: Standing) -> Iterator[str]:
    """Each false clause and step, the point at which it fails, and what is established in its place."""
    established = {r.claim.id: r for r in (*standing.repairs, *standing.results) if r.verdict in ESTABLISHED}
    for result in (*standing.with_role("printed"), *standing.with_role("printed-proof")):
        if result.verdict in FAILS:
            table = result.claim.table
            kind = " on this reading" if is_reading(result) else ", a slip" * (result in standing.slips)
            yield f"    {result.verdict}{kind}: {title(result)}"
            yield from (f"      {place}: “{words}”" for place, words in quotes(table).items())
            yield from (f"      {line}" for line in _details(result))
            for other in corrections(result, established.values()):
                yield f"      instead ({other.verdict}{' in a special case' * is_special(other)}): {title(other)}"
    if standing.unchecked:
        yield f"    not machine-checked: {standing.unchecked}"


def _readings(standing: Standing) -> Iterator[str]:
    for role, kind in (("printed", "clause"), ("printed-proof", "step")):
        for clause in standing.disputed(role):
            yield f"    the {kind} “{clause.name}” depends on the reading"
            for reading in clause.readings:
                deciding = reading.failures or reading.results
                verdicts = dict.fromkeys(r.verdict + " in a special case" * is_special(r) for r in deciding)
                yield f"      {', '.join(verdicts)}: {reading.words}"


def _counts(standings: Sequence[Standing]) -> Iterator[str]:
    statements = Counter(standing.statement for standing in standings if not standing.is_ours)
    proofs = Counter(standing.proof for standing in standings if standing.proof != "not examined")
    for name, counts, order, words in (
        ("Statements", statements, STATEMENTS, STATEMENT_WORDS),
        ("Printed proofs", proofs, PROOFS, PROOF_WORDS),
    ):
        if counts:
            listed = ", ".join(f"{counts[key]} {words.get(key, key)}" for key in order if counts[key])
            yield from textwrap.wrap(f"{name}: {listed}.", 100)


def _ledger(record: Record) -> Iterator[str]:
    """The paper's results, one to a line. Ours are only counted. A run of named claims also says what fails."""
    is_whole = all(standing.is_complete for standing in record.ledger)
    checked = [standing for standing in record.ledger if standing.results]
    marked = [standing.label for standing in checked if standing.rests_on_refuted and not standing.is_ours]
    width = max(len(standing.label) for standing in checked)
    for part, standings in groupby(checked, key=lambda standing: standing.entry.part):
        yield part
        for standing in standings:
            words = tally(standing.results) if standing.is_ours else standing.phrase
            yield f"  {standing.label:<{width}}  {words}{' ‡' * (standing.label in marked)}"
            yield from _readings(standing)
            yield from () if is_whole else _failures(standing)
    if marked:
        yield "‡ Its argument rests on a result that is refuted, wholly or in part. That is no verdict on it."
    yield from _counts(checked) if is_whole else ()
    if is_whole and any(standing.is_fallen for standing in checked):
        yield "For each false clause and its correction, see “What fails, and what is true” in the report."
    for standing in checked:
        if standing.advice:
            yield from ("", *textwrap.wrap(f"Proved: {standing.advice}", 100))


def tally(results: Sequence[Result]) -> str:
    counts = Counter(result.verdict for result in results)
    return ", ".join(f"{counts[verdict]} {verdict}" for verdict in VERDICTS if counts[verdict])


def _claims(record: Record) -> Iterator[str]:
    is_long = record.ledger and len(record.results) > LISTED_CLAIMS
    listed = [result for result in record.results if not (is_long and result.as_expected)]
    width = min(max((len(result.claim.id) for result in listed), default=0), 40)
    several = len({result.file for result in listed}) > 1
    if record.ledger:
        yield from (*_ledger(record), "")
    for k, result in enumerate(listed):
        table = result.claim.table
        if several and (k == 0 or listed[k - 1].file != result.file):
            yield f"{result.file}:"
        remark = f"{table['source']}, {table['role']}" if record.command == "verify" else result.reason
        surprise = f"  << expected {table['expect']}" if "expect" in table and not result.as_expected else ""
        yield f"{result.verdict:<11}  {result.claim.id:<{width}}  {remark}{surprise}"
        if record.command != "verify" or surprise:
            yield from (f"{'':<15}{line}" for line in _details(result))
    yield from [""] * bool(listed)
    yield f"{f'{len(record.results)} claims: ' if is_long else ''}{tally(record.results)}."


def _audit(audit: Audit, *, brief: bool) -> Iterator[str]:
    """Checks that pass are only counted. Beside the claims, so is all but what is beyond doubt."""
    counts = ", ".join(f"{len(audit.having(outcome))} {outcome}" for outcome in OUTCOMES)
    yield f"Figures of {audit_name(audit)}: {counts}."
    for check in (*audit.having("inconsistent"), *audit.having("undecided")):
        if not brief:
            yield f"{check.outcome:<12}  {check.place}: {check.stated}"
            remarks = (check.recomputed, f"({DOUBTS[check.doubt]})" if check.doubt else "", check.caveat)
            yield from (f"{'':<16}{remark}" for remark in remarks if remark)
        elif check.outcome == "inconsistent" and not check.doubt:
            yield f"  beyond doubt: {check.place}: {check.stated}"


def _wrapped(text: str) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent="  ", subsequent_indent="  ")


def _experiment(experiment: Experiment) -> Iterator[str]:
    parts, seeds = {part.name: part for part in experiment.parts}, len(experiment.seeds)
    yield f"{experiment.block} at {experiment.scale} scale, {seeds} seeds ({experiment.device}), paired differences:"
    width = max(len(f.prediction.id) for f in experiment.findings)
    for f in experiment.findings:
        measured = scores.measured(f, parts[f.prediction.part])
        yield f"{f.outcome:<12}  {f.prediction.id:<{width}}  {measured} {interval(f.difference)}"
    for part in experiment.parts:
        name = f"{experiment.block} {part.name}".strip()
        yield from ("", f"{name}, on {part.data}: {scores.change(part)}. The paper: {part.paper}.")
        if part.uninformative:
            yield f"  Uninformative: {part.uninformative}."
        for a in () if part.uninformative else part.answers:
            yield from _wrapped(f"{a.question} {a.word.capitalize()}. {a.reason}")
        yield from (line for caution in part.cautions for line in _wrapped(f"Caution. {caution}"))
    yield from ("", "Departures from the paper:")
    for text in experiment.departures:
        yield from textwrap.wrap(text, 100, initial_indent="  - ", subsequent_indent="    ")


def summary(record: Record) -> str:
    lines = list(_claims(record)) if record.results else []
    if findings := [finding for study in record.studies for finding in study.findings]:
        counts = Counter(finding.outcome for finding in findings)
        lines.append("Simulation: " + ", ".join(f"{outcome} {count}" for outcome, count in counts.items()) + ".")
        lines += [f"  {f.outcome}: {f.text}" for f in findings if f.outcome not in ("agrees", "confirmed")]
    for block in record.blocks:
        lines += [f"{name:<14}{text}" for name, text in block.preflight]
        lines += ["", f"Training on {block.block} ({block.device}), paired differences:"][not lines :]
        width = max(len(c.prediction.id) for c in block.comparisons)
        for c in block.comparisons:
            lines.append(f"{c.outcome:<12}  {c.prediction.id:<{width}}  {measure(c)} {interval(c.difference)}")
        lines += [
            line for a in block.answers for line in ("", f"{a.question} {a.word.capitalize()}.", *_wrapped(a.reason))
        ]
        lines += [line for caution in block.cautions for line in ("", "Caution.", *_wrapped(caution))]
    for experiment in record.experiments:
        lines += ["", *_experiment(experiment)][not lines :]
    for audit in record.audits:
        lines += ["", *_audit(audit, brief=bool(record.results))][not lines :]
    return "\n".join([*map(one_line, lines), *map(message, record.notes)])
