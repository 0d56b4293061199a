"""Moves samples onto hypotheses about positions, which random draws seldom meet."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.terms import Atom
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.indexed.positions import has_positions, is_index
from matchproof.theory.search.samples import COUNT, Array, Samples
from matchproof.theory.sizes import SCALAR

ENOUGH = COUNT // 3
FACTORS = (16, 4, 2, 1.4, 1.2, 1.1)
MAX_VARIABLES, MAX_ENTRIES, NEWTON_STEPS = 3, 9, 7


def sampled(variables: Sequence[Atom], hypotheses: Sequence[Atom], earlier: Samples | None, fuel: Fuel) -> Samples:
    """Samples for these hypotheses. They start from `earlier` ones, if those were repaired for the first few."""
    samples, start = Samples(variables, hypotheses), 0
    if not any(map(has_positions, hypotheses)):
        return samples
    with np.errstate(all="ignore"), suppress(OverflowError, np.linalg.LinAlgError):
        if earlier and earlier.moved and earlier.hypotheses == samples.hypotheses[: len(earlier.hypotheses)]:
            start = len(earlier.hypotheses)
            samples.move({x: earlier.value(x) for x in sorted(f.both(*earlier.hypotheses).free)})
        kept = [p for p in samples.hypotheses[:start] if samples.holds(p).any()]
        is_enough = samples.holds(f.both(*samples.hypotheses)).sum() >= ENOUGH
        for p in samples.hypotheses[start:]:
            if not is_enough:
                _repair(samples, kept, p, fuel)
            kept += [p] * bool(samples.holds(p).any())
        for p in samples.hypotheses[start:]:
            _tighten(samples, kept, p, fuel)
    return samples


def _tighten(samples: Samples, kept: list[Atom], p: Atom, fuel: Fuel) -> None:
    """Scales vectors up at every other point until a bound on their entries is nearly met with equality."""
    bound = _relation(p)
    is_bound = bound.op == "and" or (bound.op in ("psd", "pd") and len(bound.args[0].terms) > 1)
    if p not in kept or not (is_bound and has_positions(p)) or any(map(is_index, p.free)):
        return
    for x in [x for x in sorted(p.free) if x.shape != SCALAR][:MAX_VARIABLES]:
        own = f.both(*(q for q in kept if x in q.free))
        for factor in FACTORS:
            fuel.burn(40)
            proposal = samples.value(x) * factor
            chosen = samples.trying(x, proposal).holds(own) & (np.arange(COUNT) % 2 == 0)
            if factor == FACTORS[0] and chosen.sum() > COUNT // 3:
                break
            samples.move({x: np.where(chosen[:, None, None], proposal, samples.value(x))})


def _relation(p: Atom) -> Atom:
    return _relation(p.args[0]) if p.op == "forall" else p


def _repair(samples: Samples, kept: list[Atom], p: Atom, fuel: Fuel) -> None:
    """Changes one variable at a time where p fails, if the `kept` hypotheses then still hold."""
    before, whole = samples.holds(f.both(*kept)), f.both(*kept, p)
    equations = [q for q in (*kept, p) if _relation(q).op == "zero"]

    def freedom(x: Atom) -> tuple[bool, bool, int, bool, int]:
        place = samples.variables.index(x) if x in samples.variables else 0
        is_bound = any(x in q.free for q in equations if q is not p)
        is_new_index = is_index(x) and not any(x in q.free for q in kept)
        return not is_new_index, is_bound, sum(x in q.free for q in kept), x.shape == SCALAR, -place

    for x in sorted(sorted(p.free), key=freedom)[:MAX_VARIABLES]:
        for proposal in _proposals(samples, x, p, [q for q in equations if x in q.free], fuel):
            met = samples.holds(whole)
            if met.sum() >= 0.8 * before.sum():
                return
            fuel.burn(30 + 8 * len(kept))
            proposal = (proposal + proposal.mT) / 2 if x.detail[1] == "symmetric" else proposal
            better = samples.trying(x, proposal).holds(whole) & ~met
            if better.any():
                samples.move({x: np.where(better[:, None, None], proposal, samples.value(x))})


def _proposals(samples: Samples, x: Atom, p: Atom, equations: list[Atom], fuel: Fuel) -> Iterator[Array]:
    value = samples.value(x)
    # The first is no change, which lets the caller see that none is needed.
    yield value
    if is_index(x):
        yield from (np.roll(value, k, axis=1) for k in range(1, value.shape[1]))
    elif p in equations:
        if value[0].size <= MAX_ENTRIES and x.detail[1] == "any":
            yield _solved(samples, x, equations, fuel)
    else:
        others = [samples.value(y) for y in sorted(p.free) if y is not x and not is_index(y)]
        size = abs(value)
        yield from (size, size / (1 + size), np.sort(value, axis=1), value / 4, -size, size * 4, value / 30, size * 30)
        yield from (y + side * size for y in others if y.shape == value.shape for side in (1, -1))
        if x.shape == SCALAR:
            yield from (end(y, axis=(1, 2), keepdims=True) for y in others for end in (np.max, np.min))


def _solved(samples: Samples, x: Atom, equations: list[Atom], fuel: Fuel) -> Array:
    """Values of x near its own that meet the equations, by Gauss and Newton's method."""

    def residual(values: Array) -> Array:
        fuel.burn(4 * len(equations))
        trial = samples.trying(x, values)
        return np.nan_to_num(np.hstack([trial.residual(p) for p in equations]), posinf=0, neginf=0)

    value = samples.value(x)
    units = np.eye(value[0].size).reshape(-1, *value.shape[1:])
    for _ in range(NEWTON_STEPS):
        if np.median(abs(gap := residual(value)).max(axis=1)) < 1e-14:
            break
        slopes = np.stack([(residual(value + 1e-6 * unit) - gap) / 1e-6 for unit in units], axis=2)
        fuel.burn(20)
        value = value - (np.linalg.pinv(slopes, 1e-7) @ gap[..., None]).reshape(value.shape)
    return value
