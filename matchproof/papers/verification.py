"""The whole examination of the paper: derive, check, simulate, train."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from matchproof.checking import standing, workers
from matchproof.checking.batch import check
from matchproof.checking.verdict import Result
from matchproof.errors import InputError, InternalError
from matchproof.numerics.statistics import SIMULATION_ALARM
from matchproof.papers.matching import audit, experiment, simulation, statements
from matchproof.papers.matching.blocks import SEEDS
from matchproof.papers.matching.ledger import LEDGER
from matchproof.reports.record import Record
from matchproof.theory.derivation import Derived
from matchproof.theory.language.claim import Claim, parse_claim
from matchproof.theory.language.spelling import nearest

DERIVATION_LIMIT = 120.0
TABLES = "tables"


def _selected(claims: list[Claim], wanted: Sequence[str]) -> list[Claim]:
    """A name picks a claim, a family of claims such as a1, or a source such as "Theorem 4.2"."""

    def picks(name: str, claim: Claim) -> bool:
        source = claim.table["source"].lower()
        return name in (claim.id, source, source.partition("(")[0].strip()) or claim.id.startswith(f"{name}-")

    for name in wanted:
        if not any(picks(name.lower(), claim) for claim in claims):
            ids = [claim.id for claim in claims]
            families = ", ".join(dict.fromkeys(claim_id.partition("-")[0] for claim_id in ids))
            raise InputError(f"the paper has no claim '{name}'{nearest(name, ids) or '.'} The families are {families}.")
    return [claim for claim in claims if not wanted or any(picks(name.lower(), claim) for name in wanted)]


class Verification:
    """`record` is what has finished so far, so that a run that is cut short loses none of it."""

    def __init__(self, seed: int, progress: Callable[[str], None]) -> None:
        self.seed, self.progress = seed, progress
        self._rest, self._results, self._derived = Record("verify", seed), dict[int, Result](), dict[str, Derived]()

    def record(self) -> Record:
        results = (self._results[k] for k in sorted(self._results))
        return replace(self._rest, results=tuple(replace(r, derivation=self._derived.get(r.claim.id)) for r in results))

    def _note(self, *notes: str) -> None:
        self._rest = replace(self._rest, notes=(*self._rest.notes, *notes))

    def _claims(self) -> list[Claim]:
        self.progress("deriving the closed forms with SymPy")
        (done,) = workers.run([workers.Job(statements.derived, (), DERIVATION_LIMIT, lives=2)])
        if done.fault or done.stopped:
            raise InternalError(done.fault or done.stopped)
        self._derived = {item.id: item for item in done.values}
        claims = [*statements.stated(), *(parse_claim(item.id, item.table) for item in done.values)]
        return sorted(claims, key=lambda claim: list(LEDGER).index(claim.table["source"]))

    def _train(self, device: str) -> None:
        if reason := experiment.unavailable():
            self._note(f"Only the mathematics was checked, because {reason}.")
            return
        self.progress("training on digits")
        block = experiment.run_block("digits", seed=self.seed, seeds=SEEDS, device=device, progress=self.progress)
        self._rest = replace(self._rest, blocks=(block,))

    def run(self, ids: Sequence[str], *, timeout: float, train: bool, full: bool, device: str) -> Record:
        named = [name for name in ids if name.lower() != TABLES]
        if not ids or len(named) < len(ids):
            self._rest = replace(self._rest, audits=(audit.of_paper(),))
        if ids and not named:
            self._note("Only the tables were checked.")
            return self.record()
        claims = _selected(every := self._claims(), named)
        partial = {claim.table["source"] for claim in every if not any(claim is chosen for chosen in claims)}

        # Training goes first: a device that cannot be used should be reported at once.
        if train and not ids:
            self._train(device)
        else:
            why = "claims were named" if train else "--no-experiment was given"
            self._note(f"The digits experiment was left out, because {why}.")

        shared: dict[str, Any] = {"seed": self.seed, "alarm": SIMULATION_ALARM / 2, "progress": self.progress}
        checks = check(claims, timeout=timeout, advice=False, thorough=full, finished=self._results, **shared)
        ledger = standing.assess(LEDGER, self.record().results, partial)
        self._rest = replace(self._rest, faults=checks.faults, ledger=ledger)
        names, left_out = simulation.planned({claim.id for claim in claims}, train=train)
        self._note(*left_out)
        for studies in simulation.run(names, self._derived["model-drift"].table, full=full, **shared):
            self._rest = replace(self._rest, studies=studies)
        return self.record()
