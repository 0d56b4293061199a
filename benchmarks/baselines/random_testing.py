"""Plain random testing: Gaussian entries, assumptions met by rejection, and the tolerances of `allclose`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from baselines import Answer
from baselines.floats import Floats
from matchproof.theory.language.claim import Claim
from matchproof.theory.tree import Expr

MAX_SIZE, DRAWS, POINTS, ESTIMATED_POINTS, INSTANCES = 8, 20_000, 1_000, 100, 20
RTOL, ATOL = 1e-5, 1e-8
# How many standard deviations of its estimates a value may be off.
SPREAD = 3


def answers(claim: Claim) -> Iterator[Answer]:
    rng, passed = np.random.default_rng(0), 0
    wanted = ESTIMATED_POINTS if any(map(_is_estimated, (*claim.assumptions, claim.show))) else POINTS
    for _ in range(DRAWS):
        at = Floats(rng, {name: int(rng.integers(1, MAX_SIZE + 1)) for name in claim.sizes}, {})
        try:
            with np.errstate(all="raise", under="ignore"):
                if not all(holds(at, condition, assumed=True) for condition in claim.size_conditions):
                    continue
                at = at.binding({variable.name: at.draw(variable) for variable in claim.variables})
                if not all(holds(at, condition, assumed=True) for condition in claim.assumptions):
                    continue
                is_true = holds(at, claim.show, assumed=False)
        except (FloatingPointError, np.linalg.LinAlgError):
            continue
        if not is_true:
            yield Answer.REJECTED
            return
        passed += 1
        if passed == 1:
            yield Answer.PASSED
        if passed == wanted:
            return


def _is_estimated(node: Expr) -> bool:
    return any(part.op in ("limit", "diff", "derivative", "E") for part in node.walk())


def _measured(at: Floats, node: Expr) -> tuple[Any, Any]:
    """The value, and how far off it may be because it is an estimate."""
    if not _is_estimated(node):
        return at.value(node), 0.0
    estimates = at.estimates(node)
    return np.mean(estimates, axis=0), SPREAD * np.std(estimates, axis=0).max()


def holds(at: Floats, node: Expr, *, assumed: bool) -> bool:
    """Rounding is held against an `assumed` inequality, so that a doubtful point is skipped and not reported."""
    parts = (holds(at, arg, assumed=assumed) for arg in node.args)
    if node.op in ("forall", "exists"):
        x = node.value
        points = at.units(x) if x.kind == "index" else (at.binding({x.name: at.draw(x)}) for _ in range(INSTANCES))
        parts = (holds(point, node.args[0], assumed=assumed) for point in points)
    match node.op:
        case "and" | "forall":
            return all(parts)
        case "or" | "exists":
            return any(parts)
        case "not":
            return not next(parts)
        case "implies":
            return not holds(at, node.args[0], assumed=True) or holds(at, node.args[1], assumed=assumed)
        case "iff":
            return next(parts) == next(parts)
    return bool(_relation(at, node, assumed))


def _relation(at: Floats, node: Expr, assumed: bool) -> Any:
    values, errors = zip(*(_measured(at, arg) for arg in node.args), strict=True)
    a, b, error = values[0], values[-1], sum(errors)
    slack = ATOL + RTOL * np.abs(b).max() + error
    match node.op:
        case "==":
            return np.allclose(a, b, RTOL, ATOL + error)
        case "!=":
            return not np.allclose(a, b, RTOL, ATOL + error) if assumed else (a != b).any()
        case "is_psd" | "is_pd":
            if not np.allclose(a, a.T, RTOL, ATOL + error):
                return False
            gap, slack = np.linalg.eigvalsh(a)[0], slack + error * (len(a) - 1)
        case _:
            gap = (a - b if ">" in node.op else b - a).item()
    if node.op in ("<", ">", "is_pd"):
        return gap > (slack if assumed else -error)
    return gap >= -(ATOL + error if assumed else slack)
