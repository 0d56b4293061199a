"""Proves a whole claim: its conditions are defined, then each step, then the statement."""

from collections.abc import Sequence
from contextlib import suppress

from matchproof.theory.kernel import certificate, rules
from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.certificate import Certificate
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.meaning import goal as goal_of
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Refusal
from matchproof.theory.language.claim import Claim
from matchproof.theory.library.inference import by_logic
from matchproof.theory.search import hints, instances
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.fuel import Fuel, OutOfFuel
from matchproof.theory.search.indexed import summands
from matchproof.theory.search.indexed.search import is_about_positions
from matchproof.theory.search.knowledge import with_simple_sums
from matchproof.theory.search.operations import rates
from matchproof.theory.search.prover import Prover
from matchproof.theory.search.reals import tactics as reals
from matchproof.theory.search.tactics.logic import has_cases
from matchproof.theory.tree import Expr, as_size

# The work allowed for each condition, step and statement.
FUEL = 60_000
# The effort of each pass, whether it is thorough, and its share of the work.
PASSES = ((2, False, 0.3), (2, True, 1.0), (3, False, 0.2), (3, True, 0.5))
# Where there are cases to try or facts to add up, those come first.
PASSES_BY_CASES = ((3, False, 0.5), (4, False, 0.5), (3, True, 0.7), (2, True, 0.3))
# Where there are sums over positions, their general terms come before all else.
PASS_BY_TERMS = (2, False, 1.5)
# The search over the reals takes its own cases.
PASSES_FOR_NUMBERS = ((2, False, 0.1), (2, True, 1.0), (3, False, 0.3), (4, False, 0.4), (3, True, 0.5))


class NoProof(Exception):
    """The search failed, and the message says where. Unless it ran `out_of_fuel`, more fuel would change nothing."""

    def __init__(self, message: str, *, out_of_fuel: bool = False, is_about_domain: bool = False) -> None:
        super().__init__(message)
        self.out_of_fuel, self.is_about_domain = out_of_fuel, is_about_domain
        # The conjunct that stayed open, unless the kernel could not read the claim, and those proved before it.
        self.goal: Atom | None = None
        self.shown: tuple[Atom, ...] = ()

    def at(self, goal: Atom | None, shown: Sequence[Atom]) -> "NoProof":
        self.goal, self.shown = goal, tuple(shown)
        return self


def prove(
    claim: Claim, given: Sequence[int] = (), *, fuel: int = FUEL, lemmas: Sequence[instances.Usable] = ()
) -> Certificate:
    """A certificate for the statement and for as many steps as could be proved. It may assume the `given`."""
    has_size_power = any(node.op == "**" and as_size(node.args[1]) for node in claim.whole.walk())
    try:
        return _proved(ClaimProof(claim, fuel, lemmas), claim, given)
    except NoProof as error:
        if not (has_size_power and error.is_about_domain):
            raise
    return _proved(ClaimProof(claim, fuel, lemmas, any_base=True), claim, given)


def _proved(proof: "ClaimProof", claim: Claim, given: Sequence[int]) -> Certificate:
    cited = {k: hypothesis for k in given if (hypothesis := proof.cite(claim, k))}
    steps = {}
    for k, step in enumerate(claim.steps):
        with suppress(NoProof):
            steps[k] = proof.establish(step, "a step")
    try:
        parts = [
            *(part for pair in steps.values() for part in pair),
            *proof.establish(claim.show, "the statement"),
        ]
    except NoProof as error:
        missing = ", ".join(str(k + 1) for k in range(len(claim.steps)) if k not in steps)
        message = f"{error}; unproved steps: {missing}" if missing else str(error)
        failure = NoProof(message, out_of_fuel=proof.context.fuel.ran_out, is_about_domain=error.is_about_domain)
        raise failure.at(error.goal, error.shown) from None
    theorem = by_logic(f.both(*(part.conclusion for part in parts)), parts)
    used = [k for k, hypothesis in cited.items() if hypothesis in theorem.hypotheses]
    for k in used:
        theorem = _implied(theorem, cited[k])
    return certificate.write(
        proof.closed(theorem), steps=list(steps), given=used, absurd=False, any_base=proof.meaning.any_base
    )


def prove_absurd(claim: Claim) -> Certificate:
    """A certificate that the conditions never hold together."""
    proof = ClaimProof(claim, FUEL)
    return certificate.write(proof.closed(proof.attempt(f.FALSE, "a contradiction")), steps=[], given=[], absurd=True)


def _implied(theorem: Theorem, hypothesis: Atom) -> Theorem:
    """That the hypothesis implies the theorem, with no step where none is needed."""
    wanted = f.implication(hypothesis, theorem.conclusion)
    is_done = wanted is theorem.conclusion and hypothesis not in theorem.hypotheses
    return theorem if is_done else by_logic(wanted, [rules.discharge(theorem, hypothesis)])


class ClaimProof:
    """A proof in progress, in a context that assumes the claim's conditions."""

    def __init__(
        self, claim: Claim, fuel: int, lemmas: Sequence[instances.Usable] = (), *, any_base: bool = False
    ) -> None:
        self.lemmas, self.statements = lemmas, (*claim.assumptions, *claim.steps)
        self.meaning, self.fuel = Meaning.of(claim.variables, any_base=any_base), fuel
        self.context = Prover([value.atoms[0] for value in self.meaning.values.values()], Fuel(FUEL))
        self.conditions: list[tuple[Theorem, Atom]] = []
        for condition in claim.conditions:
            defined, holds = self._read(condition)
            hints.note_terms(self.context, self.meaning, condition)
            self.conditions.append((self.attempt(defined, "that the assumptions are defined"), holds))
            self.context.fuel.left = 10 * FUEL
            self.context = self.context.assuming(holds)

    def _read(self, node: Expr) -> tuple[Atom, Atom]:
        """That a tree is defined and that it holds, as propositions."""
        try:
            return self.meaning.defined(node), self.meaning(node)
        except Refusal as error:
            raise NoProof(str(error)) from None

    def attempt(self, goal: Atom, what: str, stated: Expr | None = None) -> Theorem:
        """A proof of the goal, which is then known. Otherwise raises NoProof, and leaves the context as it was."""
        self.context.fuel.left = self.fuel
        context, proofs = self.context.assuming(), list[Theorem]()
        with suppress(OutOfFuel, Refusal):
            if stated:
                hints.learn_squares(context, self.meaning, stated)
        for part in goal.args if goal.op == "and" else [goal]:
            context, found = self._by_passes(context, part)
            if found is None:
                failure = NoProof(
                    f"could not prove {what}", out_of_fuel=context.fuel.ran_out, is_about_domain=not stated
                )
                raise failure.at(part, [theorem.conclusion for theorem in proofs])
            context.fuel.left = FUEL
            context.learn(found)
            context.premises.append(found)
            proofs.append(found)
        self.context = context
        return by_logic(goal, proofs)

    def _by_passes(self, context: Prover, goal: Atom) -> tuple[Prover, Theorem | None]:
        """The context to go on in, and a proof if one of the passes finds it."""
        plain = with_simple_sums(goal)
        has_parts = context.universals or any(atom.op in ("max", "sum", "forall") for atom in all_atoms(plain))
        passes: Sequence[tuple[int, bool, float]] = PASSES_BY_CASES if has_parts or has_cases(context, goal) else PASSES
        if passes is PASSES_BY_CASES and not context.universals and reals.is_about_numbers(goal):
            passes = PASSES_FOR_NUMBERS
        for effort, thorough, share in (PASS_BY_TERMS, *passes) if is_about_positions(context, plain) else passes:
            context.fuel.left = int(self.fuel * share)
            inner = context.branch()
            inner.thorough = thorough
            if thorough and effort > 2 and goal.op in ("zero", "psd", "pd") and not has_cases(inner, goal):
                continue
            with suppress(OutOfFuel, Refusal, RecursionError):
                found = inner.prove(goal, effort)
                # What the thorough methods learn would slow down all that follows.
                context = context if thorough else inner
                if found:
                    return context, found
        return context, None

    def establish(self, node: Expr, what: str) -> tuple[Theorem, Theorem]:
        """That a tree is defined, and that it holds."""
        defined, holds = self._read(node)
        with suppress(Refusal):
            hints.note_terms(self.context, self.meaning, node)
        rates.note_values(self.context, holds)
        self.context.fuel.left = self.fuel
        with suppress(OutOfFuel, Refusal):
            summands.learn(self.context, self.meaning, (node, *self.statements))
        if self.lemmas:
            self.context = self.context.assuming()
            self.context.fuel.left, self.context.thorough = self.fuel // 2, True
            with suppress(Refusal):
                instances.learn(self.context, self.lemmas, (node, *self.statements), self.meaning)
            self.context.thorough = False
        return self.attempt(defined, f"that {what} is always defined"), self.attempt(holds, what, node)

    def cite(self, claim: Claim, k: int) -> Atom | None:
        """Assumes a cited result wherever it is defined, if the kernel allows it, and returns that hypothesis."""
        statement = claim.given[k].statement
        with suppress(NoProof, Refusal):
            if statement is not None and goal_of(claim, given=[k]):
                defined, holds = self._read(statement)
                is_defined, hypothesis = self.attempt(defined, "defined"), f.implication(defined, holds)
                self.context = self.context.assuming()
                self.context.hypotheses.append(holds)
                self.context.learn(tautology(holds, [is_defined, rules.assume(hypothesis)]))
                return hypothesis
        return None

    def closed(self, theorem: Theorem) -> Theorem:
        """The theorem with the claim's conditions discharged, as a certificate must end."""
        for defined, hypothesis in reversed(self.conditions):
            implied = _implied(theorem, hypothesis)
            theorem = by_logic(f.both(defined.conclusion, implied.conclusion), [defined, implied])
        return theorem
