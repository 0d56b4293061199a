"""How the work of a search is shared between exact draws and descents in floats, and among sizes."""

from collections.abc import Sequence

from matchproof.numerics.descent.evaluator import is_evaluable
from matchproof.numerics.search.assumptions import conditions_in
from matchproof.theory.language.claim import Claim

# Small sizes find most faults. A descent can leave coordinates unused, so it need not try every size.
_DRAW_SHARES = {1: 2, 2: 16, 3: 8, 4: 4, 5: 2, 6: 2, 7: 1, 8: 2}
_DESCENT_SHARES = {1: 1, 2: 9, 3: 7, 4: 5, 6: 4, 8: 5}
# Plain draws have a first go, since they find most faults and give the plainest numbers.
HEAD_START = 1_500
WASTEFUL = 5_000
_GRADED = ("<", "<=", ">", ">=", "!=", "is_psd", "is_pd", "not")


def has_margin(claim: Claim) -> bool:
    """Whether floats can say how far the statement is from failing."""
    return is_evaluable(claim.show) and any(node.op in _GRADED for node in conditions_in(claim.show))


class _Account:
    """The work of one method, by largest size."""

    def __init__(self, shares: dict[int, int], delay: int) -> None:
        self.spent = self.rounds = 0
        self._shares = shares
        # Large sizes start late, so that the first failure found tends to be small.
        self._work = {size: delay * min(size, 15) ** 2 * (1 + (size > 8)) * share for size, share in shares.items()}

    def next_size(self) -> int:
        return min(self._work, key=lambda size: self._work[size] / self._shares[size])

    def charge(self, size: int, work: int, fine: int) -> None:
        self.spent, self.rounds = self.spent + work, self.rounds + 1
        self._work[size] += work + fine

    def defer(self, size: int, work: int) -> None:
        """Makes the larger sizes wait until the others have had about this much work."""
        level = min(done / self._shares[n] for n, done in self._work.items()) + work / max(self._shares.values()) / 2
        self._work |= {n: max(self._work[n], int(level * share)) for n, share in self._shares.items() if n > size}


class Schedule:
    def __init__(self, claim: Claim, mentioned: Sequence[int]) -> None:
        large = dict.fromkeys(mentioned[-6:], 1)
        self.draws = _Account(_DRAW_SHARES | large if claim.sizes else {1: 1}, 15)
        self.descents = _Account(_DESCENT_SHARES | large if claim.sizes else {1: 1}, 8)
        # Only an inequality has a margin. For other statements, floats serve just to meet the assumptions.
        assumptions = [condition for condition in claim.assumptions if condition.free]
        share = 0.65 * bool(claim.variables) if has_margin(claim) else 0.35 * bool(assumptions)
        share *= claim.is_about_matrices
        self._share = share if all(is_evaluable(c, limits=False) for c in assumptions) else share / 4

    def wasted(self, size: int, work: int) -> None:
        """Notes that a point stayed undecided after much work. A larger one would most likely cost still more."""
        for account in (self.draws, self.descents) if work > WASTEFUL else ():
            account.defer(size, 4 * work)

    def next_method(self) -> _Account:
        is_due = self.descents.spent + HEAD_START < self._share * (self.draws.spent + self.descents.spent)
        return self.descents if is_due else self.draws
