"""From claims to results: each claim is examined in a worker, and its evidence is judged here."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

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


def _examine(claim_id: str, table: Table, plan: _Plan) -> Iterator[object]:
    """Yields updates to the evidence and then, once the verdict is final, the advice each time that it grows."""
    from matchproof.checking.advice import advise
    from matchproof.checking.examination import Examination

    examination = Examination(parse_claim(claim_id, table), plan.seed, thorough=plan.thorough)
    yield from examination.run(plan.work, plan.alarm)
    yield Advice()
    if plan.advice:
        yield from advise(examination)


def _judged(claim: Claim, done: workers.Done) -> tuple[Result, str]:
    """The result, and the fault in matchproof if there was one."""
    found = {key: value for update in done.values if isinstance(update, dict) for key, value in update.items()}
    advised = [value for value in done.values if isinstance(value, Advice)]
    evidence = Evidence(**found, stopped="" if advised else done.stopped)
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

    `finished` gets each result by position as it comes, for a caller that may be interrupted.
    """
    work = int(min(WORK_PER_SECOND * timeout, MAX_WORK))
    plan = _Plan(seed, work, alarm / max(sum(bool(claim.laws) for claim in claims), 1), advice, thorough)
    imports = _EXAMINERS + _LIBRARIES * (len(claims) >= BATCH or timeout < SHORT_LIMIT)
    jobs = [workers.Job(_examine, (claim.id, claim.table, plan), timeout, imports) for claim in claims]
    results, faults = {} if finished is None else finished, []
    # A notebook keeps the frames of an interrupted call, so the workers cannot wait to be collected with them.
    with closing(workers.run(jobs, keep=True)) as ended:
        for done in ended:
            claim = claims[done.position]
            results[done.position], fault = _judged(claim, done)
            faults += [f"[{claim.id}] {fault}"] * bool(fault)
            progress(f"{claim.id}: {results[done.position].verdict}")
    return Checks(tuple(results[k] for k in range(len(claims))), tuple(faults))
