"""What a search has found so far."""

from collections import Counter
from dataclasses import dataclass, field

from matchproof.numerics.exact.point import LargePoint, Outcome, Point, Status
from matchproof.theory.language.claim import Claim
from matchproof.theory.sizes import CompoundSize, length

KEPT = 40


@dataclass
class Findings:
    """`admissible` holds the first few points that met every assumption.

    `held_at` gives each size's values where the claim held, and `held_up_to` its largest at simple points.
    `undecided_at` gives them where it was undecided. The claim's `compound_sizes` count as sizes in all three.
    `decided` holds the sizes at which z3 showed that the claim is never false.
    """

    compound_sizes: tuple[CompoundSize, ...] = ()
    counts: Counter[Status] = field(default_factory=Counter)
    admissible: list[Point] = field(default_factory=list)
    admissible_count: int = 0
    unsettled_count: int = 0
    large_undecided_count: int = 0
    held_at: dict[str, set[int]] = field(default_factory=dict)
    undecided_at: dict[str, set[int]] = field(default_factory=dict)
    held_up_to: dict[str, int] = field(default_factory=dict)
    largest_size: int = 0
    false_at: Point | None = None
    undefined_at: Point | None = None
    undecided_because: str = ""
    decided: list[dict[str, int]] = field(default_factory=list)

    def example(self, claim: Claim) -> Point:
        """The admissible point to report: the first with the fewest functions and sequences that are zero."""
        varied = [v.name for v in claim.variables if v.kind in ("function", "sequence")]
        return min(self.admissible, key=lambda point: sum(not any(point.values[name].flat) for name in varied))

    def record(self, point: Point, found: Outcome, *, is_admissible: bool) -> None:
        is_large = isinstance(point, LargePoint)
        sizes = point.sizes | {str(size): length(size, point.sizes) for size in self.compound_sizes}
        self.counts[found.status] += 1
        if is_admissible:
            self.admissible_count += 1
            self.largest_size = max([self.largest_size, *point.sizes.values()])
            self.admissible += [point] * (len(self.admissible) < (1 if is_large else KEPT))
        match found.status:
            case Status.HOLDS if is_large:
                self.held_up_to |= {name: max(n, self.held_up_to.get(name, 1)) for name, n in sizes.items()}
            case Status.HOLDS:
                _add_sizes(self.held_at, sizes)
            case Status.FAILS:
                self.false_at = self.false_at or point
            case Status.UNDEFINED:
                self.undefined_at = self.undefined_at or point
            case Status.UNDECIDED:
                _add_sizes(self.undecided_at, sizes)
                self.large_undecided_count += is_large
                # What only a large size puts out of reach takes nothing from what the small sizes showed.
                is_unsettled = found.is_unsettled and not (is_large and self.held_at)
                if not self.undecided_because or (is_unsettled and not self.unsettled_count):
                    self.undecided_because = found.reason
                self.unsettled_count += is_unsettled


def _add_sizes(seen: dict[str, set[int]], sizes: dict[str, int]) -> None:
    for name, n in sizes.items():
        seen.setdefault(name, set()).add(n)
