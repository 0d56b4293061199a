"""Derives claims from a file of losses, with SymPy where it can be killed."""

from collections.abc import Iterator
from pathlib import Path

from matchproof.checking import workers
from matchproof.errors import InternalError
from matchproof.theory.derivation import Derived
from matchproof.theory.derivation.loss import Loss, derive, parse_loss
from matchproof.theory.language.files import Problem, load
from matchproof.theory.language.spelling import ExpressionError


def _derive(file: str, loss: Loss) -> Iterator[Derived | Problem]:
    try:
        yield from derive(loss)
    except ExpressionError as error:
        yield Problem(file, error.cause, loss.id, key=error.key)


def derive_all(path: Path, timeout: float) -> tuple[list[Derived], list[Problem]]:
    """The claims derived from a file's losses, and its problems. A loss keeps what it yielded before a problem."""
    losses, problems = load(path, parse_loss)
    claims = []
    jobs = [workers.Job(_derive, (str(path), loss), timeout) for loss in losses]
    for done in sorted(workers.run(jobs), key=lambda done: done.position):
        if done.fault:
            raise InternalError(done.fault)
        claims += [item for item in done.values if isinstance(item, Derived)]
        problems += [item for item in done.values if isinstance(item, Problem)]
        if done.stopped:
            problems.append(Problem(str(path), f"no closed form: {done.stopped}", losses[done.position].id))
    return claims, problems
