"""Before training: do these deltas have directions worth matching, how many, and are there enough samples?"""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from matchproof.errors import InputError
from matchproof.numerics import arrays
from matchproof.numerics.arrays import Floats
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.pairing.checks import RecentPairs
from matchproof.numerics.estimation.preflight import sign_flips
from matchproof.numerics.estimation.preflight.finding import Finding
from matchproof.numerics.estimation.preflight.overlap import signal_lost
from matchproof.numerics.estimation.summaries.columns import WATCHED, Columns, Statistics
from matchproof.numerics.estimation.summaries.running import RunningStatistics
from matchproof.numerics.estimation.summaries.sketch import Sketch

# The eigengap rule passes from the first ratio of eigenvalues and fails up to the second. It is only reported.
PASS_RATIO, FAIL_RATIO = 1.2, 1.01
# Enough samples recover this share of the weakest direction. Losing more than OVERLAP of the signal is warned of.
RECOVERY, OVERLAP = 0.9, 0.25
# Up to this many rows or columns the spectrum is exact. Larger data are sketched.
EXACT = 4096
# A shift is set against its column's variance plus this share of itself, so that a constant column does not rule.
LEAST_VARIANCE = 1e-4

Outcome = Literal["directions", "fewer-directions", "coordinates", "noise", "unpaired"]


@dataclass(frozen=True, eq=False)
class Preflight(Finding):
    """What the pre-flight found, as docs/estimating.md describes. True only if `rank` directions stand above noise."""

    outcome: Outcome
    reason: str
    rank: int
    detected: int
    p_value: float
    eigenvalues: tuple[float, ...]
    explained: float
    eigengap: Literal["pass", "marginal", "fail"]
    gap_ratio: float
    samples: int
    samples_needed: int | None
    overlap: float | None
    warnings: tuple[str, ...]
    _nuisance: Nuisance = field(repr=False)

    @property
    def nuisance(self) -> Nuisance:
        """The estimate to go on with, whether or not it passed. Rows that are not pairs have none."""
        if self.outcome == "unpaired":
            raise InputError(self.reason)
        return self._nuisance

    @property
    def passed(self) -> bool:
        return self.outcome == "directions"

    def lines(self) -> list[tuple[str, str]]:
        shown = ", ".join(f"{value:.4g}" for value in self.eigenvalues[:12]) + (", …" if self.rank > 12 else "")
        gap = f"ratio {self.gap_ratio:.3g}" if self.gap_ratio < math.inf else "nothing is left beyond it"
        needed = f"; about {self.samples_needed:,} are needed" if self.samples_needed else ""
        lines = {
            "pre-flight": f"{'pass' if self.passed else 'no'}. {self.reason}",
            "rank": f"{self.rank}, with {self.explained:.1%} of the shift's power",
            "eigenvalues": shown,
            "eigengap": f"{self.eigengap} at rank {max(self.rank, 1)} ({gap})",
            "samples": f"{self.samples:,}{needed}",
            "overlap": "" if self.overlap is None else f"{self.overlap:.0%} of the label's linear signal",
        }
        rows = [*lines.items(), *(("warning", warning) for warning in self.warnings)]
        return [(name, text) for name, text in rows if text]


def preflight(
    deltas: Any, *, rank: int | None = None, inputs: Any = None, labels: Any = None, level: float = 0.01, seed: int = 0
) -> Preflight:
    """Whether independent samples of the nuisance, such as shifted − clean, have directions that stand above noise.

    Pure noise passes with probability at most `level`. Without a `rank`, the number of directions found is used. With
    the clean `inputs`, it also tests that the rows are pairs, and the nuisance keeps their units. With their `labels`
    too, it measures how much signal the directions hold.
    """
    names = arrays.column_names(deltas)
    deltas = arrays.batch(deltas, "deltas")
    if inputs is not None:
        inputs = arrays.in_order(inputs, names, "inputs") if names else inputs
        names, inputs = names or arrays.column_names(inputs), arrays.batch(inputs, "inputs")
        if (d := arrays.row_size(inputs)) != (width := arrays.row_size(deltas)):
            raise InputError(f"the inputs have {d} features and the deltas {width}; give both in one space")
    rank = None if rank is None else arrays.whole_number(rank, "the rank")
    level = arrays.real_number(level, "level", 1e-4, 0.5)
    rng = np.random.default_rng(arrays.whole_number(seed, "the seed", 0))
    if inputs is None and labels is not None:
        raise InputError("the overlap with the signal needs both inputs and labels; give the clean inputs too")
    if (count := len(deltas)) < 2:
        raise InputError(f"a nuisance cannot be estimated from {count} sample{'s' * (count != 1)}; give at least 2")
    sketch, power = _sketch_and_power(deltas, rank or 0)
    statistics = None if inputs is None else RunningStatistics.of(inputs, "inputs").statistics(power)
    fault = _pairing_fault(inputs, deltas)
    detected, p, loud = (0, 1.0, []) if fault else _test_directions(deltas, power, statistics, level, rng)
    chosen = 0 if fault else rank or detected
    values, factor = sketch.leading(chosen)
    if rank and rank > len(values) and not fault:
        raise InputError(f"the rank is {rank}, but these deltas span only {len(values)}; ask for at most that")
    values, chosen = values / count, factor.shape[1]
    # Only narrow data are looked at more closely, so the copy is small.
    root = sketch.rows / math.sqrt(count) if chosen and len(power) <= WATCHED else None
    factor, diagonal, kept = factor / math.sqrt(count), None if chosen else power, values[:chosen]
    if root is not None and not rank and count > 2 * len(power) and (lone := _lone_columns(root, statistics)).any():
        factor, diagonal = _split_off(lone, root, chosen)
        root, kept = root * ~lone, np.square(factor).sum(axis=0)
    nuisance = Nuisance(factor, diagonal, Columns.of(names, statistics, root, factor))
    outcome, reason = _outcome(chosen, detected, p, loud, fault)
    ratio = float(gap_ratio(np.append(values, 0), max(chosen, 1)))
    needed = _samples_needed(values, power, chosen, detected, count) if outcome == "directions" else None
    basis = nuisance.basis() if chosen else (np.arange(len(power))[:, None] == np.array(loud[:64])).astype(float)
    overlap = None if labels is None or fault else signal_lost(basis, inputs, labels, rng)
    warnings = []
    if overlap is not None and overlap > OVERLAP:
        warnings.append(
            f"The nuisance overlaps the label's signal: without its directions a linear model loses {overlap:.0%} of "
            "what it explains. Penalising them will cost accuracy. Check that the shift keeps the label."
        )
    if needed and needed > count:
        warnings.append(f"The weakest direction is poorly placed. Collect about {needed:,} samples, or lower the rank.")
    if detected > chosen:
        warnings.append(f"{detected} directions stand above noise. At rank {chosen} the rest go unpenalised.")
    if sketch.error:
        warnings.append(f"The data were sketched, so each eigenvalue may be low by up to {sketch.error / count:.3g}.")
    return Preflight(
        outcome=outcome,
        reason=reason,
        rank=chosen,
        detected=detected,
        p_value=p,
        eigenvalues=tuple(kept.tolist()),
        explained=min(float(kept.sum() / power.sum()), 1.0),
        eigengap="pass" if ratio >= PASS_RATIO else "marginal" if ratio > FAIL_RATIO else "fail",
        gap_ratio=ratio,
        samples=count,
        samples_needed=needed,
        overlap=overlap,
        warnings=tuple(warnings),
        _nuisance=nuisance,
    )


def gap_ratio(eigenvalues: Floats, rank: int) -> Floats:
    """λ_r/λ_(r+1), for eigenvalues that fall along the last axis."""
    with np.errstate(divide="ignore"):
        return eigenvalues[..., rank - 1] / eigenvalues[..., rank]


def _sketch_and_power(deltas: Any, rank: int) -> tuple[Sketch, Floats]:
    """The deltas' Gram matrix, and each column's mean square."""
    d = arrays.row_size(deltas)
    size = side if (side := min(len(deltas), d)) <= EXACT else max(2 * rank, sign_flips.SIDE)
    sketch, power = Sketch(d, size, size // 2), np.zeros(d)
    for rows in arrays.chunks(deltas, "deltas"):
        power += arrays.squares(rows, "deltas") / len(deltas)
        sketch.add(rows)
    if not power.any():
        raise InputError("every delta is zero, so there is no shift to estimate; are clean and shifted the same data?")
    return sketch, power


def _pairing_fault(inputs: Any, deltas: Any) -> str:
    """Why inputs + deltas are not the inputs under a shift, or "". Inputs that are other rows always pass."""
    if inputs is None or len(inputs) != len(deltas):
        return ""
    pairs = RecentPairs(tuple(max(inputs.shape[1:], deltas.shape[1:], key=len)), ("inputs", "inputs + deltas"))
    try:
        for clean, delta in zip(arrays.chunks(inputs, "inputs"), arrays.chunks(deltas, "deltas"), strict=True):
            pairs = pairs.with_rows(clean, clean + delta)
        pairs.tested()
    except InputError as error:
        return f"These are not the deltas of pairs, since {error}."
    return ""


def _test_directions(
    deltas: Any, power: Floats, inputs: Statistics | None, level: float, rng: np.random.Generator
) -> tuple[int, float, list[int]]:
    """The number of directions, the p-value of the first, and the columns that move far more than the rest."""
    sizes = sign_flips.column_sizes(deltas, power)
    if inputs is None:
        return *sign_flips.directions(deltas, sizes, level, rng), _loud_coordinates(power, len(deltas))
    spreads = np.square(inputs.scales) + LEAST_VARIANCE * power
    loud = _loud_coordinates(np.divide(power, spreads, out=np.zeros_like(power), where=spreads > 0), len(deltas))
    if not 1 < len(loud) < np.count_nonzero(power) / 8:
        return *sign_flips.directions(deltas, sizes, level, rng), loud
    # A shift of a few columns is lost among the noise of many, so those are also tested alone, on half the level.
    parts = (sizes, sizes * np.isin(range(len(power)), loud))
    counts, ps = zip(*(sign_flips.directions(deltas, part, level / 2, rng) for part in parts), strict=True)
    return max(counts), min(2 * min(ps), 1.0), loud


def _loud_coordinates(power: Floats, count: int) -> list[int]:
    """The columns, at most half of all, that each have several times the power of any other."""
    order = np.argsort(-power, kind="stable")
    ranked = np.maximum(power[order[: len(power) // 2 + 1]], 1e-12 * power.max())
    steps = ranked[:-1] / ranked[1:]
    # In a small sample, columns of equal power differ by chance.
    clear = steps.size and steps.max() >= 4 * math.exp(8 / math.sqrt(count))
    return sorted(order[: np.argmax(steps) + 1].tolist()) if clear else []


def _lone_columns(root: Floats, inputs: Statistics | None) -> NDArray[np.bool_]:
    """The columns of Σ = rootᵀroot that move by themselves, far more than most, and with a tenth of its power."""
    sizes = np.linalg.norm(root, axis=0)
    moving = sizes > 0
    unit = root[:, moving] / sizes[moving]
    power = np.square(sizes[moving])
    power /= 1 if inputs is None else np.square(inputs.scales[moving]) + LEAST_VARIANCE * power
    # What a regression on all the other columns leaves.
    own = power / np.linalg.inv(unit.T @ unit + 1e-10 * np.eye(len(power))).diagonal()
    lone = np.zeros(len(sizes), dtype=bool)
    lone[moving] = (own > power.sum() / 10) & (own > 10 * np.median(own))
    return lone


def _split_off(lone: NDArray[np.bool_], root: Floats, rank: int) -> tuple[Floats, Floats]:
    """The leading directions of the other columns, and a diagonal for what those leave of the lone ones."""
    factor = root.T @ np.linalg.svd(root * ~lone, full_matrices=False)[0][:, :rank]
    directions, spreads, _ = np.linalg.svd(factor, full_matrices=False)
    return directions * spreads, lone * np.maximum(np.square(root).sum(axis=0) - np.square(factor).sum(axis=1), 0)


def _outcome(rank: int, detected: int, p: float, loud: list[int], fault: str) -> tuple[Outcome, str]:
    if fault:
        return "unpaired", fault
    found = f"{detected} directions stand" if detected > 1 else "1 direction stands"
    if detected >= max(rank, 1):
        return "directions", f"{found} above noise (p ≤ {p:.2g})."
    if detected:
        return "fewer-directions", f"Only {found} above noise. Use rank {detected}, or collect more samples."
    if loud:
        return "coordinates", (
            f"The features move independently, but {len(loud)} of them far more than the rest. The nuisance is each "
            "feature's variance."
        )
    return "noise", (
        f"The deltas look like independent noise in each feature (p = {p:.2g}). Use a diagonal or isotropic nuisance, "
        "or collect more samples."
    )


def _samples_needed(values: Floats, power: Floats, rank: int, detected: int, count: int) -> int:
    """The N at which the weakest kept direction has squared cosine RECOVERY with the true subspace."""
    weakest, rivals, rest = values[rank - 1], values[rank:detected], len(power) - detected
    # To first order, direction j takes λλⱼ/(N(λ − λⱼ)²) of a direction with eigenvalue λ.
    needed = float((weakest * rivals / np.maximum(weakest - rivals, 1e-6 * weakest) ** 2).sum()) / (1 - RECOVERY)
    noise = (power.sum() - values[:detected].sum()) / max(rest * (1 - detected / count), 1e-9)
    if len(values) > detected and noise > 0:
        # Over white noise, with c = d/N, a spike of relative size s shows as the eigenvalue (1 + s)(1 + c/s), and its
        # squared cosine is (1 − c/s²)/(1 + c/s) (Paul, 2007). Solve the first for s, then the second for N.
        c = rest / count
        half = (weakest / noise - 1 - c) / 2
        spike = max(half + math.sqrt(max(half**2 - c, 0)), math.sqrt(c))
        needed += rest * (1 / spike**2 + RECOVERY / spike) / (1 - RECOVERY)
    return max(math.ceil(needed), rank + 1)
