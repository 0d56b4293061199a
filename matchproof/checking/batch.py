"""From claims to results: each claim is examined in a worker, and its evidence is judged here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from matchproof.checking import workers
from matchproof.checking.verdict import Advice, Evidence, Result, decide
from matchproof.errors import InternalError
from matchproof.numerics.statistics import SIMULATION_ALARM
from matchproof.theory.language.claim import Claim, Table, parse_claim

# Work that the counterexample search may do for each second of the time limit: about a quarter of it.
WORK_PER_SECOND = 35_000
MAX_WORK = 2_000_000

_EXAMINERS = ("matchproof.checking.examination", "matchproof.checking.advice")
# Few claims need all of these. They are loaded ahead for a batch, and where they would eat much of the time limit.
_LIBRARIES = ("matchproof.property_tests.runner", "sympy", "scipy.optimize", "scipy.special", "clarabel", "z3")
BATCH, SHORT_LIMIT = 8, 5.0


@dataclass(frozen=True)
class Checks:
    """The results, and the `faults` in matchproof itself. A claim whose examination one hit is `unknown`."""

    results: tuple[Result, ...]
    faults: tuple[str, ...]


@dataclass(frozen=True)
class _Plan:
    seed: int
    work: int
    alarm: float
    advice: bool
    thorough: bool


def _examine(claim_id: str, table: Table, plan: _Plan, certificates: dict[str, Any]) -> Iterator[object]:
    """Yields updates to the evidence and then, once the verdict is final, the advice each time that it grows."""
    from matchproof.checking.advice import advise
    from matchproof.checking.examination import Examination

    examination = Examination(
        parse_claim(claim_id, table), plan.seed, thorough=plan.thorough, certificates=certificates
    )
    yield from examination.run(plan.work, plan.alarm)
    yield Advice()
    if plan.advice:
        yield from advise(examination)


def _judged(claim: Claim, done: workers.Done, lemmas: dict[str, str]) -> tuple[Result, str]:
    """The result, and the fault in matchproof if there was one."""
    found = {key: value for update in done.values if isinstance(update, dict) for key, value in update.items()}
    advised = [value for value in done.values if isinstance(value, Advice)]
    evidence = Evidence(**found, lemmas=lemmas, stopped="" if advised else done.stopped)
    try:
        if done.fault and not advised:
            raise InternalError(done.fault)
        verdict, reason = decide(evidence, assumes_cited=bool(claim.cited()))
    except InternalError as error:
        return Result(claim, "unknown", _described(str(error)), evidence, done.seconds), str(error)
    advice = (
        replace(advised[-1], stopped=_described(done.fault) if done.fault else done.stopped) if advised else Advice()
    )
    return Result(claim, verdict, reason, evidence, done.seconds, advice=advice), ""


def _described(fault: str) -> str:
    return f"internal error: {fault.strip().splitlines()[-1]}"


def _waves(claims: Sequence[Claim]) -> list[list[tuple[int | None, Claim]]]:
    """The claims with their positions, and the lemmas that only they ask for. Each is in a later wave than its own."""
    asked = {claim.fingerprint for claim in claims}
    others = {each.fingerprint: each for claim in claims for each in claim.all_lemmas.values()}
    depths: dict[str, int] = {}
    for claim in (*others.values(), *claims):
        depths[claim.fingerprint] = max((depths[each.fingerprint] + 1 for each in claim.lemmas), default=0)
    everything = [*enumerate(claims), *((None, each) for key, each in others.items() if key not in asked)]
    return [[pair for pair in everything if depths[pair[1].fingerprint] == k] for k in sorted({*depths.values()})]


def check(
    claims: Sequence[Claim],
    *,
    seed: int,
    timeout: float,
    alarm: float = SIMULATION_ALARM,
    advice: bool = True,
    thorough: bool = False,
    progress: Callable[[str], None] = lambda _: None,
    finished: dict[int, Result] | None = None,
) -> Checks:
    """The result for each claim. With `thorough`, one that is proved or refuted is still tested at length.

    A claim that another uses is examined first, even if it was not asked for. `finished` gets each result by position
    as it comes, for a caller that may be interrupted.
    """
    work = int(min(WORK_PER_SECOND * timeout, MAX_WORK))
    plan = _Plan(seed, work, alarm / max(sum(bool(claim.laws) for claim in claims), 1), advice, thorough)
    imports = _EXAMINERS + _LIBRARIES * (len(claims) >= BATCH or timeout < SHORT_LIMIT)
    results, faults, known = {} if finished is None else finished, [], dict[str, Result]()

    def job(claim: Claim) -> workers.Job:
        proofs = {each.id: known[each.fingerprint].proof for each in claim.lemmas}
        certificates = {name: proof.certificate for name, proof in proofs.items() if proof and not proof.checked.absurd}
        return workers.Job(_examine, (claim.id, claim.table, plan, certificates), timeout, imports)

    for wave in _waves(claims):
        # A notebook keeps the frames of an interrupted call, so the workers cannot wait to be collected with them.
        with closing(workers.run([job(claim) for _, claim in wave], keep=True)) as ended:
            for done in ended:
                position, claim = wave[done.position]
                result, fault = _judged(
                    claim, done, {each.id: known[each.fingerprint].verdict for each in claim.lemmas}
                )
                known[claim.fingerprint] = result
                faults += [f"[{claim.id}] {fault}"] * bool(fault)
                if position is not None:
                    results[position] = result
                    progress(f"{claim.id}: {result.verdict}")
    return Checks(tuple(results[k] for k in range(len(claims))), tuple(faults))
