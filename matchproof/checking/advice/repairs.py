"""After a counterexample or an undefined point: the nearby claims that are proved."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from matchproof.checking.advice import constants, formulas, hypotheses, statements, triviality
from matchproof.checking.advice.formulas import Edit
from matchproof.checking.advice.trials import Trials
from matchproof.checking.verdict import Suggestion
from matchproof.numerics.exact.point import Point, Status, outcome
from matchproof.numerics.exact.scope import Meter
from matchproof.theory.language.claim import Claim


class Repairs:
    def __init__(self, trials: Trials, *, is_undefined: bool) -> None:
        self.trials, self.claim, self.is_undefined = trials, trials.claim, is_undefined
        self._offered: list[Claim] = []
        self._unproved: list[tuple[Edit, Claim, list[Point]]] = []
        self._is_first_unproved = False
        self._thresholds: dict[str, tuple[constants.Threshold, Fraction]] = {}
        self._seen = {_form(self.claim)}

    def __iter__(self) -> Iterator[Suggestion]:
        """The smaller and more telling changes come first."""
        claim = self.claim
        if self.is_undefined:
            yield from self._proved(hypotheses.stricter(claim), hypotheses.narrower_types(claim))
            yield from self._proved(hypotheses.regularity(claim, is_undefined=True), statements.pseudo_inverses(claim))
            yield from self._proved(hypotheses.non_degenerate(claim))
            yield from self._best(formulas.assumptions(claim))
            return
        yield from self._proved(statements.non_strict(claim))
        # A claim that fails only at equality has the right constants.
        has_best_constants = self._is_restated
        yield from self._proved(hypotheses.stricter(claim), hypotheses.narrower_types(claim))
        yield from islice(self._proved(statements.reversals(claim)), 1)
        if claim.show.written.op == "==":
            # The slip may be on either side, so each sign that mends it is offered.
            yield from self._proved(statements.signs(claim))
            if not self._is_restated:
                yield from islice(self._proved(self._solved(), statements.slips(claim)), 1)
        yield from self._best(formulas.assumptions(claim))
        if claim.show.written.op != "==" and not has_best_constants:
            for found in self._best(formulas.statement(claim)):
                has_best_constants = True
                yield found
        yield from self._proved(hypotheses.non_degenerate(claim), hypotheses.regularity(claim, is_undefined=False))
        yield from self._proved(hypotheses.structure(claim))
        if claim.show.written.op != "==" and not has_best_constants:
            yield from self._scaled()
        if claim.show.written.op != "==" and not self._is_restated:
            yield from islice(self._proved(statements.signs(claim)), 1)
        if not self._is_restated:
            yield from self._proved(statements.weakenings(claim))

    @property
    def _is_restated(self) -> bool:
        """Whether the statement has been mended in one way, after which further ways are true mostly by accident."""
        return any(_form(offered)[0] != _form(self.claim)[0] for offered in self._offered)

    def retried(self, fuel: int) -> Iterator[Suggestion]:
        """The most promising candidate that was not proved, if a longer attempt proves it."""
        self.trials.fuel = fuel
        if self._is_first_unproved and (found := self._offer(*self._unproved[0])):
            yield found

    def _solved(self) -> Iterator[Edit]:
        written = [site for formula in formulas.statement(self.claim) for site in constants.literals(formula)]
        for site in (*written, *constants.factors(self.claim)):
            yield from constants.solutions(site, self.trials)
        yield from (edit for edit, _ in constants.dimensions(self.claim))

    def _scaled(self) -> Iterator[Suggestion]:
        """An overall factor: a number if one will do, or else a size or its root."""
        # At the sizes of a search a large number can pass for a size, so its failed proof must not end the attempt.
        self.trials.failures += 1
        if found := next(self._sharpest(constants.factors(self.claim), attempts=1), None):
            yield found
            return
        for edit, root in constants.dimensions(self.claim):
            if found := self._tried(edit):
                yield found
                yield from self._proved([root])
                return

    def _best(self, places: list[formulas.Formula]) -> Iterator[Suggestion]:
        return self._sharpest(site for formula in places for site in constants.literals(formula))

    def _sharpest(self, sites: Iterable[constants.Site], attempts: int = 3) -> Iterator[Suggestion]:
        for site in sites:
            threshold, allowed = constants.Threshold(site, self.trials), self.trials.failures
            for value, edit in threshold.candidates():
                self._thresholds[edit.change] = threshold, value
                if found := self._tried(edit):
                    yield found
                    return
                if self.trials.failures <= allowed - attempts:
                    return
            # Moving another constant would lead to much the same claim.
            if self.trials.failures < allowed:
                return

    def _proved(self, *families: Iterable[Edit]) -> Iterator[Suggestion]:
        return filter(None, (self._tried(edit) for family in families for edit in family))

    def _tried(self, edit: Edit) -> Suggestion | None:
        candidate = self.trials.parsed(edit.table)
        if candidate is None or _form(candidate) in self._seen or triviality.is_circular(candidate):
            return None
        self._seen.add(_form(candidate))
        points = self.trials.survivor(candidate)
        return self._offer(edit, candidate, points) if points and not self._is_idle(candidate, points) else None

    def _offer(self, edit: Edit, candidate: Claim, points: list[Point]) -> Suggestion | None:
        if (proved := self.trials.proved(candidate, points[0])) is None:
            self._is_first_unproved |= not self._offered
            self._unproved.append((edit, candidate, points))
            return None
        self._offered.append(candidate)
        # With something to offer, more is not worth many failed proofs.
        self.trials.failures = min(self.trials.failures, 1)
        found = Suggestion(edit.change, proved.claim.table, proved.proof, proved.admissible_point)
        if (moved := self._thresholds.get(edit.change)) and (sharp := moved[0].sharpness(moved[1])):
            return replace(found, change=f"{found.change} ({sharp[0]})", sharpness=sharp[1])
        return found

    def _is_collapsed(self, candidate: Claim, points: list[Point]) -> bool:
        """Whether the new assumptions leave a size or a variable no choice, where the old ones left it one."""
        if triviality.fixed(candidate, points):
            points = [*points, *self.trials.admissible(candidate)]
        names = triviality.fixed(candidate, points)
        return bool(names and names - triviality.fixed(self.claim, self.trials.admissible(self.claim)))

    def _is_idle(self, candidate: Claim, points: list[Point]) -> bool:
        """Whether the candidate would tell the author nothing, as far as its points show."""
        (show, conditions), (old_show, old_conditions) = _form(candidate), _form(self.claim)
        if conditions != old_conditions and self._is_collapsed(candidate, points):
            return True
        if show != old_show and self.claim.show.op not in ("<", ">", "is_pd"):
            return triviality.is_never_strict(candidate, points)
        # A special case of an offer, as pd is of psd; or an unproved candidate in other words.
        return any(_form(earlier)[0] == show and _admits(earlier, points) for earlier in self._offered) or any(
            _form(earlier)[0] == show and _admits(earlier, points) and _admits(candidate, theirs)
            for _, earlier, theirs in self._unproved
        )


def _form(claim: Claim) -> tuple[object, object]:
    return triviality.form(claim.show), tuple(map(triviality.form, claim.conditions))


def _admits(claim: Claim, points: list[Point]) -> bool:
    return all(outcome(claim.conditions, None, point, Meter()).status is Status.HOLDS for point in points)
