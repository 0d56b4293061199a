"""Draws whole points for a claim: sizes, then values, then repairs."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import product

from matchproof.numerics.exact.draws import Choose, Palette
from matchproof.numerics.exact.point import LARGEST_WRITTEN_COMPOUND, LARGEST_WRITTEN_SIZE, Point, Status, outcome
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search.analysis import plainest, proposals
from matchproof.numerics.search.assumptions import conjuncts, retyped
from matchproof.numerics.search.repair import repaired
from matchproof.numerics.search.ties import Ties
from matchproof.theory.language.claim import Claim
from matchproof.theory.operators import hints_of
from matchproof.theory.sizes import least, length
from matchproof.theory.tree import ABSTRACT_KINDS, mentions

LARGEST_DRAWN_SIZE = 8
LARGEST_SOLVED_SIZE = 4


class Sampler:
    """`typed` is the claim with the types that its assumptions spell out."""

    def __init__(self, claim: Claim) -> None:
        self.claim, self.typed = claim, retyped(claim)
        self._is_spectral = any(hints_of(node.op).reads_spectrum for node in claim.nodes)
        constants = {node.constant for node in claim.nodes}
        self.landmarks = sorted(c for c in constants if c is not None) or [Fraction(1)]
        # Beyond the usual sizes, a claim such as d <= 12 is tried next to the numbers that it mentions.
        near = {int(c) + k for c in self.landmarks for k in (0, 1)} | {2 * LARGEST_DRAWN_SIZE}
        counted = any(node.op in ("size", "eye", "rank", "sum", "trace", "series") for node in claim.nodes)
        self.mentioned = sorted(n for n in near if LARGEST_DRAWN_SIZE < n <= LARGEST_WRITTEN_SIZE and counted)
        self._on_sizes = tuple(c for c in claim.conditions if not c.free)

        self._ties = Ties(self.typed)
        plain = tuple(c for c in conjuncts(self.typed.assumptions) if not mentions(c, *ABSTRACT_KINDS))
        declared = tuple(v for v in self.typed.variables if not v.of)
        # As a step, the whole claim keeps its variables free.
        self._matrices = replace(self.typed, declared=declared, assumptions=plain, steps=(self.typed.whole,))

    def palette(self, choose: Choose) -> Palette:
        return Palette(choose, self.landmarks, spectral=self._is_spectral)

    def sizes(self, palette: Palette, largest: int, meter: Meter, *, high: bool = False) -> dict[str, int] | None:
        """Sizes that the claim allows, or None. With `high` most are the largest, as a descent needs no others."""
        for attempt in range(60):
            top = largest if attempt < 10 else max(largest, min(attempt - 8, LARGEST_DRAWN_SIZE))
            options = (
                [*range(1, top + 1), 1, *[top] * (2 * top if high else 1)] if top <= LARGEST_DRAWN_SIZE else [1, 2, top]
            )
            # Beside one large size, the telling cases have the others small or as large.
            options += [1, 1, 2] * (top > 4 and not high)
            options += self.mentioned if attempt > 20 else []
            sizes = {name: palette.pick(options) for name in self.claim.sizes}
            if sizes and attempt < 5 and palette.choose(4):
                sizes[palette.pick(self.claim.sizes)] = top
            if self._fit(sizes, meter, LARGEST_WRITTEN_SIZE if attempt < 30 else LARGEST_WRITTEN_COMPOUND):
                return sizes
        return None

    def _fit(self, sizes: dict[str, int], meter: Meter, room: int = LARGEST_WRITTEN_SIZE) -> bool:
        """Whether the claim allows these sizes, and no sum or product of them passes `room` unless it must."""
        if any(length(n, sizes) > max(room, least(n)) for n in self.claim.compound_sizes):
            return False
        return (
            outcome(self.claim.size_conditions, None, Point(sizes, {}), meter).status is Status.HOLDS
            and outcome(self._on_sizes, None, Point(sizes, {}), meter).status is not Status.EXCLUDED
        )

    def below(self, sizes: dict[str, int], palette: Palette, meter: Meter) -> dict[str, int] | None:
        """Sizes of a smaller sum that the claim allows, mostly just below the given ones."""
        for _ in range(12 if any(n > 1 for n in sizes.values()) else 0):
            near = {name: max(palette.pick((n, n, n - 1, n - 1, min(n, 2), 1)), 1) for name, n in sizes.items()}
            if near != sizes and self._fit(near, meter):
                return near
        return None

    def ascending(self) -> Iterator[dict[str, int]]:
        """The small sizes that the claim allows, least first."""
        names = self.claim.sizes
        largest = LARGEST_SOLVED_SIZE if len(names) <= 4 else 2 if len(names) <= 8 else 1
        for values in sorted(product(range(1, largest + 1), repeat=len(names)), key=sum):
            if self._fit(sizes := dict(zip(names, values, strict=True)), Meter()):
                yield sizes

    def draw(self, palette: Palette, largest: int, meter: Meter) -> Point | None:
        """A point of the right types, which meets the assumptions if repair succeeds. None if no sizes fit."""
        sizes = self.sizes(palette, largest, meter)
        return None if sizes is None else self.draw_at(sizes, palette, meter)

    def degenerate(self, sizes: dict[str, int], palette: Palette, meter: Meter) -> Point:
        """A point at which most variables have the simplest value of their type, such as zero."""
        point, simplest = Point(sizes, {}), Palette(lambda _: 0)
        # A method that starts at the minimiser, with no noise, meets nearly any recursion.
        is_at_rest = self.claim.is_abstract and palette.choose(4) < 3
        for v in (v for v in self.typed.variables if not v.of):
            is_simplest = bool(v.sizes) if is_at_rest else palette.choose(4)
            point = point.updated(v.name, (simplest if is_simplest else palette).draw(v.kind, *point.dims(v)))
        if self.claim.is_abstract:
            point = repaired(self._matrices, point, palette, meter)
            point = proposals.completed(self.typed, point, simplest if is_at_rest else palette, meter)
        return repaired(self.typed, point, palette, meter, patience=300)

    def plainest(self, meter: Meter) -> Point | None:
        """A point of identities, constants and fair signs at the least sizes, if the claim has functions or laws."""
        kinds, sizes = {v.kind for v in self.claim.variables}, next(self.ascending(), None)
        suits = kinds & {"function", "law"} and "sequence" not in kinds
        return plainest.point_of(self.claim, sizes, meter) if suits and sizes is not None else None

    def draw_at(self, sizes: dict[str, int], palette: Palette, meter: Meter) -> Point:
        # An assumption may be undefined off the simplex, and come before those that would keep a point on it.
        point, is_as_written = Point(sizes, {}), self.typed is not self.claim and palette.choose(12) == 11
        for variable in (v for v in (self.claim if is_as_written else self.typed).variables if not v.of):
            rows, columns = point.dims(variable)
            meter.spent += 4 + rows * columns * max(rows, 3) // 2
            point = point.updated(variable.name, palette.draw(variable.kind, rows, columns))
        if self.claim.is_abstract:
            # Functions, sequences and laws are drawn to suit the numbers, so those are repaired first.
            point = proposals.completed(self.typed, repaired(self._matrices, point, palette, meter), palette, meter)
            return repaired(self.typed, point, palette, meter, patience=600)
        if is_as_written:
            return point
        tied, name = self._ties.drawn(point, palette, meter) if palette.choose(5) > 2 else (point, None)
        return repaired(self.typed, tied, palette, meter, keep=name if palette.choose(2) else None)
