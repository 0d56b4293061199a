"""Chooses the unknown numbers in goals, such as the coefficients of a potential or the constant in a rate."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.rationals import simplest
from matchproof.theory.search.analysis.rates import problem
from matchproof.theory.search.analysis.rates.programme import Programme
from matchproof.theory.search.analysis.setting import Setting
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.positivity import facial, semidefinite
from matchproof.theory.search.positivity.semidefinite import MARK, Entries, Row


@dataclass(frozen=True)
class Template:
    """The goal `poly` ≥ 0, which is affine in the unknowns, with the setting and premises of `solver.prove`."""

    setting: Setting
    poly: Poly
    premises: Sequence[Theorem] = ()


def fit(
    templates: Sequence[Template], unknowns: Sequence[Atom], *, least: Atom | None = None, extra: int = 0
) -> dict[Atom, Fraction] | None:
    """Rationals for the unknowns, which are new real variables, with which `solver.prove` should prove every goal.

    The unknown `least` gets its least value if that is a simple fraction, and otherwise one a little above it.
    Multipliers are polynomials in the parameters, of a degree that the goal and premises have, plus `extra`. So
    multiply a goal by any denominator that they need. Write L·c·‖x‖², in the right units, so that L is scaled away.
    """
    target: dict[Any, Fraction] = {MARK: Fraction(1)}
    columns, blocks = [dict[Any, Fraction]() for _ in unknowns], list[Entries]([{(0, 0): dict(target)}])
    for number, each in enumerate(templates):
        if (programme := _programme(each, unknowns)) is None or (own := programme.blocks(extra)) is None:
            return None
        denial, places = programme.facts[0], [programme.ring.places.get(x) for x in unknowns]
        for m, c in programme.terms[denial].items():
            column = next((column for k, column in zip(places, columns, strict=True) if k in m), target)
            column[number, tuple(k for k in m if k not in places)] = -c if column is target else c
        for entries in programme.entries([block for block in own if block.fact is not denial]):
            blocks.append({at: {(number, m): c for m, c in row.items() if m != MARK} for at, row in entries.items()})
    fuel = templates[0].setting.fuel
    place = unknowns.index(least) if least else None
    for value in [None] if place is None else _low_values(target, _signed(columns) + blocks, place, fuel):
        if place is not None:
            columns[place]["least"], target["least"] = Fraction(1), value or Fraction(0)
        wanted = {key: c for key, c in target.items() if c}
        if squares := facial.solve(wanted, _signed(columns) + blocks, fuel):
            weights, zero = {square.block: square.weight for square in squares}, Fraction(0)
            return {x: weights.get(2 * k, zero) - weights.get(2 * k + 1, zero) for k, x in enumerate(unknowns)}
    return None


def _programme(template: Template, unknowns: Sequence[Atom]) -> Programme | None:
    denial, evident = rules.assume(f.pd(-template.poly)), problem.evidence(template.setting, template.premises)
    attempts = problem.variants(denial, template.premises, evident)
    if (theorems := next((each for each in attempts if each[0] is denial), None)) is None:
        return None
    elimination, facts = problem.reduced(theorems, template.setting, evident)
    places = [k for x in unknowns if (k := elimination.ring.places.get(x)) is not None]
    return Programme(elimination, problem.relevant(elimination.ring, facts), places) if facts else None


def _signed(columns: Sequence[Row]) -> list[Entries]:
    """Two blocks for each unknown: its positive part, and its negative part."""
    return [{(0, 0): {key: sign * c for key, c in column.items()}} for column in columns for sign in (1, -1)]


def _low_values(target: Row, blocks: list[Entries], place: int, fuel: Fuel) -> Iterator[Fraction]:
    """Simple fractions at the least value of an unknown, and then above it."""
    faces, signs = semidefinite.pruned(target, semidefinite.whole(blocks)), {2 * place: 1, 2 * place + 1: -1}
    cost = np.array([float(signs.get(face.block, 0)) for face in faces for _ in face.entries])
    if found := semidefinite.in_floats(target, faces, fuel, cost):
        value = Fraction(sum(signs.get(face.block, 0) * x[0, 0] for face, x in zip(faces, found, strict=True)))
        unit = (abs(value) + Fraction(1, 1000)) / 10**6
        yield from (simplest(value + low * unit, value + high * unit) for low, high in ((-1, 1), (100, 1000)))
