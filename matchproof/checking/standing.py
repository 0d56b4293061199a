"""Where each result of a paper stands. It follows from the verdicts on its claims, and from nothing else."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from graphlib import TopologicalSorter
from itertools import compress

from matchproof.checking.clauses import FAILS, Clause, clauses, is_reading
from matchproof.checking.verdict import Result
from matchproof.theory.language.claim import texts

ESTABLISHED = ("proved", "conditional")
CORE = "algebraic core proved"
DEPENDS = "depends on the reading"

STATEMENTS = {
    "true": "Every clause that was entered is proved for all sizes, as we read it.",
    "conditional": "Every clause that was entered is proved, some from cited results.",
    CORE: "Every formula that was entered is proved. The way from them to the statement is not checked.",
    "special case": "Every clause is proved, at least one only in a special case. None is refuted.",
    "supported": "No clause is refuted, but at least one has only tests behind it.",
    "undecided": "No clause is refuted, but at least one could not be judged, or only the proof was entered.",
    DEPENDS: "A clause fails on one reading of its words and holds on another. It does not count as refuted.",
    "refuted in part": "At least one clause fails on every reading that was entered, and at least one does not.",
    "refuted": "Every clause that was entered fails, on every reading that was entered.",
    "ill-posed": "A clause, as entered, is undefined somewhere or has contradictory hypotheses. None is refuted.",
    "beyond the paper": "The paper states nothing here. The claims are ours.",
    "partly checked": "This run left out some of its claims, so it has no standing.",
    "not checked": "This run left out all of its claims.",
    "not entered": "No claim has been written for its statement.",
}
PROOFS = {
    "valid": "Every step that was entered is proved.",
    "conditional": "Every step that was entered is proved, some from cited results.",
    CORE: "No step fails, but of at least one only the algebra is proved.",
    "special case": "No step fails, but at least one is proved only in a special case.",
    "steps hold": "No step that was entered fails, but the statement does, so they do not prove all of it.",
    "undecided": "No step fails, but at least one is not proved.",
    DEPENDS: "A step fails on one reading of its words and holds on another. None fails on every reading.",
    "slip": "A step has a wrong constant, exponent or word. With that corrected, the argument stands.",
    "invalid": "It has a real gap: a step fails, and is not a slip that has been corrected.",
    "not examined": "Its steps were not entered, or this run left some out.",
}
FAILED = ("refuted in part", "refuted", "ill-posed")

# Where a key alone would say too little.
STATEMENT_WORDS = {"conditional": "true given cited results", "special case": "proved in a special case"}
PROOF_WORDS = {
    "conditional": "valid given cited results",
    CORE: "valid in its algebraic core",
    "special case": "valid in a special case",
    "steps hold": "holds in the steps entered",
    "slip": "sound but for a slip",
}


@dataclass(frozen=True)
class Entry:
    """One result as paper.toml lists it. `source` is what its claims carry, and `rests_on` holds other sources.

    `status` is the paper's own word for it. An open problem has `settled`, `model` and `still_open`.
    """

    source: str
    name: str = ""
    part: str = ""
    rests_on: tuple[str, ...] = ()
    label: str = ""
    status: str = ""
    advice: str = ""
    settled: str = ""
    model: str = ""
    still_open: str = ""


Ledger = Mapping[str, Entry]


@dataclass(frozen=True)
class Standing:
    """Where one result stands: `statement` is a key of STATEMENTS, and `proof` one of PROOFS.

    `repairs` are the established claims that correct its failing ones, and `unrepaired` the failing ones with none.
    A claim counts as failing only if its clause fails on every reading.
    `rests_on_refuted` is a mark and no verdict: a result may be true although its argument uses a false one.
    """

    entry: Entry
    results: tuple[Result, ...]
    statement: str
    proof: str
    repairs: tuple[Result, ...] = ()
    unrepaired: tuple[Result, ...] = ()
    rests_on_refuted: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return self.entry.label or self.entry.source

    def with_role(self, role: str) -> tuple[Result, ...]:
        return _with_role(self.results, role)

    @property
    def failing_clauses(self) -> tuple[Result, ...]:
        # In a partial run, a reading that was left out may hold.
        failed = _failures(self.with_role("printed"))
        return tuple(result for result in failed if self.is_complete or not is_reading(result))

    @property
    def failing_steps(self) -> tuple[Result, ...]:
        return _failures(self.with_role("printed-proof")) if self.is_complete else ()

    @property
    def first_failing_step(self) -> Result | None:
        return next(iter(self.failing_steps), None)

    @property
    def slips(self) -> tuple[Result, ...]:
        """The failing steps that are marked as slips, and whose correction is established."""
        return tuple(step for step in self.failing_steps if "slip" in step.claim.table and step not in self.unrepaired)

    @property
    def gaps(self) -> tuple[Result, ...]:
        return tuple(step for step in self.failing_steps if step not in self.slips)

    def disputed(self, role: str) -> tuple[Clause, ...]:
        """The clauses or steps that fail on one reading and not on another."""
        return tuple(clause for clause in clauses(self.with_role(role)) if clause.is_disputed)

    @property
    def disputed_failures(self) -> tuple[Result, ...]:
        """The claims that fail, and do not count against the paper because another reading does not."""
        disputed = (*self.disputed("printed"), *self.disputed("printed-proof"))
        return tuple(result for clause in disputed for reading in clause.readings for result in reading.failures)

    @property
    def unchecked(self) -> str:
        """What stands between the proved formulas and the statement."""
        proved = (result for result in self.with_role("printed") if is_core(result))
        return " ".join(dict.fromkeys(result.claim.table["unchecked"] for result in proved))

    @property
    def has_failed(self) -> bool:
        return self.statement in FAILED

    @property
    def is_beyond_paper(self) -> bool:
        return self.statement == "beyond the paper"

    @property
    def is_complete(self) -> bool:
        return self.statement not in ("partly checked", "not checked")

    @property
    def advice(self) -> str:
        """The entry's advice, if every claim behind it is proved."""
        is_proved = self.is_complete and {result.verdict for result in self.results} == {"proved"}
        return self.entry.advice if is_proved else ""

    @property
    def settled(self) -> str:
        """What the entry says is settled of an open problem, if every claim behind that was decided as foreseen."""
        is_decided = all(result.verdict in (*ESTABLISHED, *FAILS) and result.as_expected for result in self.results)
        return self.entry.settled if self.results and self.is_complete and is_decided else ""

    @property
    def repair(self) -> str:
        if self.statement in ("true", "conditional"):
            # The kernel's proof of the printed statement stands in for the printed proof.
            return "repaired proof here" if self.failing_steps else ""
        if not self.repairs:
            return ""
        what = "corrected" if self.has_failed else "step corrected"
        return f"{what} {'in part ' * bool(self.unrepaired)}here"

    @property
    def statement_words(self) -> str:
        words, printed = STATEMENT_WORDS.get(self.statement, self.statement), self.with_role("printed")
        if self.statement == "special case":
            if (count := sum(map(is_special, printed))) < len(printed):
                words = f"proved with {count} of {len(printed)} clauses in a special case"
        elif self.statement == "ill-posed" and not all(clause.failures for clause in clauses(printed)):
            words += " in part"
        elif self.statement == CORE and (count := sum(map(is_special, printed))):
            words += f"{' partly' * (count < len(printed))} in a special case"
        if self.statement in ("special case", CORE):
            words += " given cited results" * any(result.verdict == "conditional" for result in printed)
        return words

    @property
    def proof_words(self) -> str:
        return PROOF_WORDS.get(self.proof, self.proof)

    @property
    def phrase(self) -> str:
        """Both standings in words, such as "true, printed proof invalid, repaired proof here"."""
        proof = f"printed proof {self.proof_words}" * (self.proof != "not examined")
        return ", ".join(filter(None, (self.statement_words, proof, self.repair)))


def is_special(result: Result) -> bool:
    """Whether it covers only a special case. One that fails does not: it refutes the general statement."""
    return "instance" in result.claim.table and result.verdict not in FAILS


def is_core(result: Result) -> bool:
    """Whether it is established, but is only the algebra of what its source says."""
    return "unchecked" in result.claim.table and result.verdict in ESTABLISHED


def corrections(failed: Result, results: Iterable[Result]) -> list[Result]:
    return [result for result in results if failed.claim.id in texts(result.claim.table, "corrects")]


def _with_role(results: Iterable[Result], role: str) -> tuple[Result, ...]:
    return tuple(result for result in results if result.claim.table.get("role", "printed") == role)


def _failures(results: Sequence[Result]) -> tuple[Result, ...]:
    return tuple(result for clause in clauses(results) for result in clause.failures)


def _statement(printed: Sequence[Result]) -> str:
    parts, verdicts = clauses(printed), {result.verdict for result in printed}
    if failed := [clause for clause in parts if clause.failures]:
        # An undefined formula may only lack a hypothesis that went without saying, so it refutes nothing.
        if all(result.verdict == "ill-posed" for clause in failed for result in clause.failures):
            return "ill-posed"
        return "refuted in part" if len(failed) < len(parts) else "refuted"
    if disputed := [clause for clause in parts if clause.is_disputed]:
        is_open = any(not any(reading.holds for reading in clause.readings) for clause in disputed)
        return "undecided" if is_open else DEPENDS
    if verdicts - set(ESTABLISHED):
        return "undecided" if "unknown" in verdicts else "supported"
    if any(map(is_core, printed)):
        return CORE
    if any(map(is_special, printed)):
        return "special case"
    return "conditional" if "conditional" in verdicts else "true"


def _proof(standing: Standing) -> str:
    steps = standing.with_role("printed-proof")
    if not steps:
        return "not examined"
    if standing.gaps:
        return "invalid"
    # A slip leaves the argument standing only if the other steps do.
    weakest = _statement([step for step in steps if step not in standing.slips])
    if weakest in ("supported", "undecided"):
        return "undecided"
    if weakest == DEPENDS:
        return DEPENDS
    if standing.slips:
        return "slip"
    return "steps hold" if standing.has_failed else "valid" if weakest == "true" else weakest


def _alone(entry: Entry, own: tuple[Result, ...], mending: Mapping[str, list[Result]], *, is_partial: bool) -> Standing:
    """The standing of a result, without its marks. `mending` holds the established corrections of each claim."""
    if is_partial:
        return Standing(entry, own, "partly checked" if own else "not checked", "not examined")
    printed, steps = _with_role(own, "printed"), _with_role(own, "printed-proof")
    unstated = "undecided" if steps else "beyond the paper" if _with_role(own, "new") else "not entered"
    failed = (*_failures(printed), *_failures(steps))
    repairs = {other.claim.id: other for result in failed for other in mending.get(result.claim.id, ())}
    unrepaired = tuple(result for result in failed if result.claim.id not in mending)
    statement = _statement(printed) if printed else unstated
    standing = Standing(entry, own, statement, "not examined", tuple(repairs.values()), unrepaired)
    return replace(standing, proof=_proof(standing))


def _failed_beneath(ledger: Ledger, failed: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """For each result, the failed ones that it uses, directly or through others."""
    # Sets are held as bits, so that a long chain costs no more than its answer.
    bits, beneath = {source: 1 << k for k, source in enumerate(failed)}, dict.fromkeys(ledger, 0)
    for source in TopologicalSorter({source: entry.rests_on for source, entry in ledger.items()}).static_order():
        for used in ledger[source].rests_on:
            beneath[source] |= beneath[used] | bits.get(used, 0)
    return {source: tuple(compress(failed, map(int, reversed(f"{found:b}")))) for source, found in beneath.items()}


def assess(ledger: Ledger, results: Sequence[Result], partial: Collection[str] = ()) -> tuple[Standing, ...]:
    """A standing for every entry, in order. `partial` names the sources that have claims outside `results`."""
    own, mending = defaultdict[str, list[Result]](list), defaultdict[str, list[Result]](list)
    for result in results:
        own[result.claim.table["source"]].append(result)
        for corrected in texts(result.claim.table, "corrects") if result.verdict in ESTABLISHED else ():
            mending[corrected].append(result)
    alone = [_alone(entry, tuple(own[key]), mending, is_partial=key in partial) for key, entry in ledger.items()]
    beneath = _failed_beneath(ledger, [standing.entry.source for standing in alone if standing.has_failed])
    return tuple(replace(standing, rests_on_refuted=beneath[standing.entry.source]) for standing in alone)


def grouped(standings: Iterable[Standing], *, by_proof: bool = False) -> Iterator[tuple[str, str, list[str]]]:
    """Each standing of a statement (or a printed proof) that occurs, its words, and the sources that have it."""
    found = defaultdict[str, list[str]](list)
    for standing in standings:
        found[standing.proof if by_proof else standing.statement].append(standing.entry.source)
    order, words = (PROOFS, PROOF_WORDS) if by_proof else (STATEMENTS, STATEMENT_WORDS)
    return ((key, words.get(key, key), found[key]) for key in order if key in found and key != "not examined")
