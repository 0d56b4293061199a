"""After a counterexample or an undefined point: which nearby claims to try, and in what order.

A repair that keeps what the claim says comes first: the best constant, a lost size, the other direction, a missing
type, a slip of the pen. One that says less, or assumes much more, is tried only if none of those survives a search.
"""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain, islice

from matchproof.checking.advice import (
    conditions,
    constants,
    dimensions,
    formulas,
    guards,
    hypotheses,
    sites,
    slips,
    statements,
    triviality,
)
from matchproof.checking.advice.constants import Threshold
from matchproof.checking.advice.formulas import Edit
from matchproof.checking.advice.offers import Offers
from matchproof.checking.advice.sites import Site
from matchproof.checking.advice.triviality import LOOSE, TIGHT
from matchproof.checking.verdict import Suggestion

Values = Iterator[tuple[Fraction, Edit]]


class Repairs:
    def __init__(self, offers: Offers) -> None:
        self.offers, self.trials, self.claim = offers, offers.trials, offers.trials.claim
        # A best constant that is not neat, which waits for the slips.
        self._held: list[tuple[Threshold, Values]] = []

    def of_undefined(self) -> Iterator[Suggestion]:
        claim, first = self.claim, self.offers.first
        yield from first(hypotheses.stricter(claim), hypotheses.narrower_types(claim))
        before = self.offers.leads
        yield from first(hypotheses.distributions(claim)) if any(n.op == "provided" for n in claim.nodes) else ()
        yield from first(guards.edits(self.trials)) if self.offers.leads == before else ()
        yield from first(statements.pseudo_inverses(claim))
        if not claim.is_about_matrices:
            places = [*formulas.statement(claim), *formulas.assumptions(claim)]
            yield from self._else(dimensions.shifts(places, claim), conditions.of_counts(claim), self._conditions())
        yield from self._else(hypotheses.non_degenerate(claim))
        if not self.offers.leads:
            yield from self._best(sites.written(formulas.assumptions(claim)))

    def of_false(self) -> Iterator[Suggestion]:
        claim = self.claim
        if formulas.is_equation(claim):
            yield from self._of_equation()
        else:
            yield from self._of_inequality() if claim.is_about_matrices else self._of_bound()
        yield from self._else(hypotheses.non_degenerate(claim), hypotheses.full_rank(claim))
        yield from self._else(hypotheses.symmetries(claim), hypotheses.structure(claim))
        for places in (formulas.assumptions(claim), formulas.statement(claim)):
            if not self.offers.leads:
                yield from self._best(site for site in sites.written(places) if not self._was_tried(site))
        yield from self._else(hypotheses.ranges(claim))
        yield from self._else(statements.weakenings(claim))
        if not self.offers.leads:
            yield from self.offers.first(self.offers.loose, within=LOOSE)

    def _was_tried(self, site: Site) -> bool:
        return site.formula.section != "assume" and (formulas.is_equation(self.claim) or not site.is_plain)

    def _of_equation(self) -> Iterator[Suggestion]:
        claim, first = self.claim, self.offers.first
        candidates = (*sites.written(formulas.statement(claim)), *sites.factors(claim))
        solved = (edit for site in candidates for edit in constants.solutions(site, self.trials))
        yield from first(hypotheses.stricter(claim))
        # The slip may be on either side, so each sign that mends it is offered.
        yield from self.offers.each(slips.signs(claim))
        if not claim.is_about_matrices:
            yield from self._else(dimensions.shifts(formulas.statement(claim), claim))
        yield from self._else(solved, self._sized(), slips.edits(claim))
        yield from first(self._conditions(), hypotheses.narrower_types(claim))
        yield from first(slips.moments(claim))
        if not self.offers.leads:
            yield from first(hypotheses.symmetries(claim))
            yield from first(statements.inequalities(claim), within=TIGHT)

    def _of_inequality(self) -> Iterator[Suggestion]:
        claim, offers = self.claim, self.offers
        yield from offers.first(statements.non_strict(claim))
        yield from offers.first(hypotheses.stricter(claim))
        if offers.leads:
            # A claim that fails only at equality has the right constants.
            yield from offers.first(hypotheses.narrower_types(claim))
            return
        limits = sites.limits_on_variables(claim)
        yield from self._best((site for site in limits if site.literal != 1), only_neat=True)
        if fails_by_far := self._fails_by_far():
            yield from offers.first(slips.edits(claim), within=TIGHT)
        sized = self._surviving(self._sized())
        before = offers.leads
        written = [site for site in sites.written(formulas.statement(claim)) if not site.is_plain]
        yield from self._best((*written, *sites.factors(claim)), only_neat=True, or_size=bool(sized))
        has_constant = offers.leads > before
        yield from () if has_constant else offers.first(sized, attempts=2)
        yield from self._best((site for site in limits if site.literal == 1), only_neat=True)
        before = offers.leads
        yield from offers.first(statements.reversals(claim), within=TIGHT)
        is_backwards = offers.leads > before
        yield from () if has_constant else offers.first(hypotheses.narrower_types(claim))
        if not (has_constant or is_backwards or fails_by_far):
            yield from offers.first(slips.edits(claim), within=TIGHT)
        for threshold, values in () if sized else self._held:
            yield from offers.nearest(threshold, values)

    def _of_bound(self) -> Iterator[Suggestion]:
        """The repairs of a rate, a tail bound or the like. Proofs are dear here, so most wait until all else fails."""
        claim, offers = self.claim, self.offers
        yield from offers.first(statements.non_strict(claim), hypotheses.stricter(claim))
        if not offers.leads:
            yield from self._best(site for site in sites.limits_on_variables(claim) if site.literal != 1)
        if not offers.leads:
            yield from self._best(sites.of_bound(claim))
        yield from offers.first(dimensions.shifts(formulas.statement(claim), claim), within=TIGHT)
        yield from offers.first(conditions.of_numbers(claim), self._conditions())
        yield from offers.first(slips.moments(claim))
        yield from () if offers.leads else offers.first(conditions.step_sizes(claim), attempts=2)
        yield from () if offers.leads else self._best(sites.of_steps(claim))
        yield from () if offers.leads else offers.first(self._sized(), attempts=2)
        yield from offers.first(statements.reversals(claim), within=TIGHT)
        yield from self._else(conditions.curvatures(claim, "concave"))
        # A rate or a tail bound is seldom attained.
        yield from () if offers.leads else offers.first(slips.edits(claim), within=LOOSE)
        if not offers.leads:
            yield from self._best(site for site in sites.limits_on_variables(claim) if site.literal == 1)
        yield from self._else(conditions.of_counts(claim), hypotheses.narrower_types(claim))

    def _conditions(self) -> Iterable[Edit]:
        families = conditions.of_functions, conditions.of_laws, conditions.minimisers, conditions.of_sequences
        return (edit for family in families for edit in family(self.claim))

    def _surviving(self, edits: Iterable[Edit]) -> Iterable[Edit]:
        """The edits from the first that survives a search, or an empty tuple."""
        for edit in (edits := iter(edits)):
            if (candidate := self.trials.parsed(edit.table)) and self.trials.survivor(candidate):
                return chain([edit], edits)
        return ()

    def _fails_by_far(self) -> bool:
        """Whether the reverse holds with room to spare. Then more than a constant is likely to be wrong."""
        reversed_claims = (self.trials.parsed(edit.table) for edit in islice(statements.reversals(self.claim), 1))
        holding = (each for each in reversed_claims if each and not self.trials.failure(each))
        return any(not triviality.comes_within(TIGHT, each, self.trials) for each in holding)

    def _sized(self) -> Iterable[Edit]:
        """No further size mends a claim that fails where each is 1."""
        is_scalar = self.trials.origin and set(self.trials.origin.sizes.values()) <= {1}
        return dimensions.edits(self.claim, only_written=bool(is_scalar))

    def _else(self, *families: Iterable[Edit]) -> Iterable[Suggestion]:
        return () if self.offers.leads else self.offers.first(*families)

    def _best(
        self, candidates: Iterable[Site], *, only_neat: bool = False, or_size: bool = False
    ) -> Iterator[Suggestion]:
        """The best value at the first place where one will do. Moving another would lead to much the same claim.

        `or_size` says that a size would do as well. At the sizes of a search a number can pass for one, so no rounder
        number is tried then, and none at all if it seems to grow.
        """
        held = None
        for site in candidates:
            threshold, before = Threshold(site, self.trials), self.offers.leads
            values = threshold.candidates()
            best = next(values, None)
            if threshold.grows and not self.claim.is_about_matrices:
                return
            if or_size and (best or threshold.grows):
                yield from self.offers.nearest(threshold, [best]) if best and best[0] and not threshold.grows else ()
                return
            if best and only_neat and not constants.is_neat(best[0]):
                yield from self.offers.first(constants.irrational(site, best[0]))
                held = held or (threshold, chain([best], values))
            elif best:
                yield from self.offers.nearest(threshold, chain([best], values))
            if self.offers.leads > before:
                return
        self._held += [held] if held else []
