"""Where each result of the ledger stands. It follows from the verdicts on its claims, and from nothing else."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from matchproof.checking.clauses import FAILS, Clause, clauses, is_reading
from matchproof.checking.verdict import Result
from matchproof.papers.matching.ledger import Entry
from matchproof.theory.language.claim import texts

ESTABLISHED = ("proved", "conditional")
CORE = "algebraic core proved"
DEPENDS = "depends on the reading"

STATEMENTS = {
    "true": "Every clause is proved for all sizes, as we read it.",
    "conditional": "Every clause is proved, some from cited textbook results.",
    CORE: "Every formula that was entered is proved. The way from them to the statement is argued only in words.",
    "special case": "Every clause is proved, at least one only in a special case. None is refuted.",
    "supported": "No clause is refuted, but at least one has only tests behind it.",
    "undecided": "No clause is refuted, but at least one could not be judged.",
    DEPENDS: "A clause fails on one reading of its words and holds on another. It does not count as refuted.",
    "refuted in part": "At least one clause fails on every reading that was entered, and at least one does not.",
    "refuted": "Every clause that was entered fails, on every reading that was entered.",
    "ill-posed": "Every clause that was entered is undefined somewhere, or has contradictory hypotheses.",
    "beyond the paper": "The paper states nothing here. The claims are ours.",
    "partly checked": "This run left out some of its claims, so it has no standing.",
    "not checked": "This run left out all of its claims.",
    "not entered": "No claim has been written about it.",
}
PROOFS = {
    "valid": "Every step that was entered is proved.",
    "conditional": "Every step that was entered is proved, some from cited textbook results.",
    CORE: "No step fails, but of at least one only the algebra is proved.",
    "special case": "No step fails, but at least one is proved only in a special case.",
    "steps hold": "No step that was entered fails, but the statement does, so they do not prove all of it.",
    "undecided": "No step fails, but at least one is not proved.",
    DEPENDS: "A step fails on one reading of its words and holds on another. None fails on every reading.",
    "slip": "A step has a wrong constant, exponent or word. With that corrected, the argument stands.",
    "invalid": "It has a real gap: a step is false, and the argument needs it.",
    "not examined": "Its steps were not entered, or this run left some out.",
}
FALLEN = ("refuted in part", "refuted", "ill-posed")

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
class Standing:
    """`statement` is a key of STATEMENTS, and `proof` one of PROOFS.

    `label` is the source, made to say so where it is only the setting of parts that have their own entries.
    `repairs` are the established claims that correct its failing ones, and `unrepaired` the failing ones with none.
    A claim counts as failing only if its clause fails on every reading.
    `rests_on_refuted` is a mark and no verdict: a result may be true although its argument uses a false one.
    """

    entry: Entry
    label: str
    results: tuple[Result, ...]
    statement: str
    proof: str
    repairs: tuple[Result, ...] = ()
    unrepaired: tuple[Result, ...] = ()
    rests_on_refuted: tuple[str, ...] = ()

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
    def is_fallen(self) -> bool:
        return self.statement in FALLEN

    @property
    def is_ours(self) -> bool:
        return self.statement == "beyond the paper"

    @property
    def is_complete(self) -> bool:
        return self.statement not in ("partly checked", "not checked")

    @property
    def advice(self) -> str:
        """The ledger's advice, if every claim behind it is proved."""
        is_proved = self.is_complete and {result.verdict for result in self.results} == {"proved"}
        return self.entry.advice if is_proved else ""

    @property
    def settled(self) -> str:
        """What the ledger says is settled of an open problem, if every claim behind that was decided as foreseen."""
        is_decided = all(result.verdict in (*ESTABLISHED, *FAILS) and result.as_expected for result in self.results)
        return self.entry.settled if self.results and self.is_complete and is_decided else ""

    @property
    def repair(self) -> str:
        if self.statement in ("true", "conditional"):
            # The kernel's proof of the printed statement stands in for the printed proof.
            return "repaired proof here" if self.failing_steps else ""
        if not self.repairs:
            return ""
        what = "corrected" if self.is_fallen else "step corrected"
        return f"{what} {'in part ' * bool(self.unrepaired)}here"

    @property
    def statement_words(self) -> str:
        words, printed = STATEMENT_WORDS.get(self.statement, self.statement), self.with_role("printed")
        if self.statement == "special case":
            if (count := sum(map(is_special, printed))) < len(printed):
                words = f"proved with {count} of {len(printed)} clauses in a special case"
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
        """Such as "true, printed proof invalid, repaired proof here"."""
        proof = f"printed proof {self.proof_words}" * (self.proof != "not examined")
        return ", ".join(filter(None, (self.statement_words, proof, self.repair)))


def is_special(result: Result) -> bool:
    """A failure at an instance refutes the general statement. A proof at an instance does not prove it."""
    return "instance" in result.claim.table and result.verdict not in FAILS


def is_core(result: Result) -> bool:
    """The claim holds, but is only the algebra of what its source says."""
    return "unchecked" in result.claim.table and result.verdict in ESTABLISHED


def corrections(failed: Result, results: Iterable[Result]) -> list[Result]:
    return [result for result in results if failed.claim.id in texts(result.claim.table, "corrects")]


def _with_role(results: Iterable[Result], role: str) -> tuple[Result, ...]:
    return tuple(result for result in results if result.claim.table.get("role") == role)


def _failures(results: Sequence[Result]) -> tuple[Result, ...]:
    return tuple(result for clause in clauses(results) for result in clause.failures)


def _statement(printed: Sequence[Result]) -> str:
    parts, verdicts = clauses(printed), {result.verdict for result in printed}
    if failed := [clause for clause in parts if clause.failures]:
        return "refuted in part" if len(failed) < len(parts) else "refuted" if "refuted" in verdicts else "ill-posed"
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
    return "steps hold" if standing.is_fallen else "valid" if weakest == "true" else weakest


def _alone(entry: Entry, sources: Iterable[str], results: Sequence[Result], *, is_partial: bool) -> Standing:
    label = entry.source + " (setting)" * any(source.startswith(f"{entry.source}(") for source in sources)
    own = tuple(result for result in results if result.claim.table.get("source") == entry.source)
    if is_partial or not own:
        absent = "partly checked" if own else "not checked" if is_partial else "not entered"
        return Standing(entry, label, own, absent, "not examined")
    printed, steps = _with_role(own, "printed"), _with_role(own, "printed-proof")
    statement = _statement(printed) if printed else "undecided" if steps else "beyond the paper"
    failed = (*_failures(printed), *_failures(steps))
    found = [[other for other in corrections(result, results) if other.verdict in ESTABLISHED] for result in failed]
    repairs = {other.claim.id: other for others in found for other in others}
    unrepaired = tuple(result for result, others in zip(failed, found, strict=True) if not others)
    standing = Standing(entry, label, own, statement, "not examined", tuple(repairs.values()), unrepaired)
    return replace(standing, proof=_proof(standing))


def _beneath(source: str, ledger: Mapping[str, Entry]) -> set[str]:
    found, stack = set[str](), list(ledger[source].rests_on)
    while stack:
        if (below := stack.pop()) not in found:
            found.add(below)
            stack += ledger[below].rests_on
    return found - {source}


def assess(
    ledger: Mapping[str, Entry], results: Sequence[Result], partial: Collection[str] = ()
) -> tuple[Standing, ...]:
    """A standing for every entry, in order. `partial` names the sources that have claims outside `results`."""
    alone = {source: _alone(entry, ledger, results, is_partial=source in partial) for source, entry in ledger.items()}
    fallen = [source for source, standing in alone.items() if standing.is_fallen]
    return tuple(
        replace(standing, rests_on_refuted=tuple(other for other in fallen if other in _beneath(source, ledger)))
        for source, standing in alone.items()
    )
