"""Applies the lemmas that a claim names in `use`, at the values that bring them closest to what is to be proved."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import islice

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.rules import Established, Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, Refusal
from matchproof.theory.library.record import Lemma
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.context import Context
from matchproof.theory.search.fuel import Fuel, OutOfFuel
from matchproof.theory.search.matching import Match, Matcher
from matchproof.theory.tree import Expr

Usable = Established | Lemma
# For each lemma: the matches that are weighed, those whose premises are tried, and the instances that are learnt.
WEIGHED, TRIED, LEARNT = 400, 16, 6


def learn(context: Context, lemmas: Sequence[Usable], statements: Sequence[Expr], meaning: Meaning) -> None:
    """Learns instances of the lemmas that share terms with the statements, the first of which is to be proved."""
    matcher = Matcher(statements, meaning)
    wanted = features(f.both(meaning(statements[0]), meaning.defined(statements[0])))
    known = set().union(*(features(meaning(statement)) for statement in statements[1:]))
    # An instance may bring the terms that another needs, so each lemma has a second turn.
    for lemma in [*lemmas, *lemmas] if len(lemmas) > 1 else lemmas:
        with suppress(OutOfFuel, Refusal):
            matches = islice(matcher.candidates(lemma.claim), WEIGHED)
            best = ranked(context.fuel, context.variables, lemma, matches, wanted, known)
            tried = (match for match in best[:TRIED] if context.first_time(lemma, match))
            instances = (context.fuel.try_with_half(_instance, context, lemma, match, matcher) for match in tried)
            for theorem in islice(filter(None, instances), LEARNT):
                context.learn(theorem)
                context.premises.append(theorem)
                known |= features(theorem.conclusion)


def features(term: Atom | Poly) -> set[object]:
    """The products and the compound atoms that a proposition speaks of. A bound index counts as any other."""
    if isinstance(term, Poly):
        term = summation.simpler(term)
        return set().union({monomial for monomial in term.terms if any(monomial)}, *map(features, term.atoms))
    if isinstance(term.detail, Atom):
        return {term} | features(_with_any_index(term.args[0]))
    inner = () if term.op in ("trace", "T") else map(features, term.args)
    return set[object]([term] * (term.shape is not None and term.op not in ("var", "size"))).union(*inner)


def _with_any_index(term: Atom | Poly) -> Atom | Poly:
    return f.substitute(
        term, {i: f.fresh(i, frozenset(), "any").poly for i in term.free if i.sort in ("index", "natural")}
    )


def reading(lemma: Usable, match: Match) -> Meaning:
    return Meaning(
        dict(match.values), dict(match.sizes), powers=lemma.powers if isinstance(lemma, Established) else "exp"
    )


def ranked(
    fuel: Fuel,
    variables: Sequence[Atom],
    lemma: Usable,
    matches: Iterable[Match],
    wanted: set[object],
    known: set[object],
) -> list[Match]:
    """The matches whose conclusions speak of something in sight, those with the least else first."""
    scores: dict[Atom, tuple[Fraction, int, Match]] = {}
    for match in matches:
        fuel.burn(2 + lemma.claim.show.weight // 10)
        with suppress(Refusal):
            conclusion = reading(lemma, match)(lemma.claim.show)
            own = features(conclusion) if conclusion.free <= set(variables) else features(_with_any_index(conclusion))
            if shared := len(own & wanted) + len(own & (wanted | known)):
                scores.setdefault(conclusion, (Fraction(shared, len(own)), shared, match))
    return [match for *_, match in sorted(scores.values(), key=lambda score: score[:2], reverse=True)]


def _instance(context: Context, lemma: Usable, match: Match, matcher: Matcher) -> Theorem | None:
    """The lemma's conclusion at these values, and at every position of an index in them, if its premises hold."""
    values, inner, indices = dict(match.values), context, list[Atom]()
    for bound in (i for i in matcher.indices if any(i in value.free for value in values.values())):
        i, inner = inner.introducing(bound)
        values, indices = {name: f.substitute(x, {bound: i.poly}) for name, x in values.items()}, [*indices, i]
    meaning, claim = reading(lemma, Match(tuple(values.items()), match.sizes)), lemma.claim
    premises = []
    with suppress(Refusal):
        for premise in map(meaning, claim.conditions):
            if (found := inner.prove(premise, 2) or inner.prove_cheaply(premise, 3)) is None:
                return None
            premises.append(found)
        if isinstance(lemma, Lemma):
            whole = lemma([values[v.name] for v in claim.variables], premises[len(premises) - len(claim.assumptions) :])
        else:
            whole = of_a_claim(lemma, values, match, premises)
        return reduce(rules.generalise, reversed(indices), whole)
    return None


def of_a_claim(lemma: Established, values: dict[str, Poly], match: Match, premises: list[Theorem]) -> Theorem:
    """That the claim's statement is defined and true at these values."""
    claim, sizes = lemma.claim, dict(match.sizes)
    general = Meaning.of(claim.variables, sizes, powers=lemma.powers)
    names = {general.values[name].atoms[0]: value for name, value in values.items()}
    theorem = rules.use(lemma, [sizes[n] for n in claim.sizes])
    occurring = [x for x in names if x in theorem.conclusion.free]
    # Each variable is first given a name that no value has, so that the values go in side by side.
    taken, renamed = theorem.conclusion.free.union(*(value.free for value in values.values())), {}
    for x in occurring:
        y = f.fresh(x, taken)
        theorem, taken, renamed[y] = rules.instantiate(rules.generalise(theorem, x), y.poly), taken | {y}, names[x]
    for y, value in renamed.items():
        if y in theorem.conclusion.free:
            theorem = rules.instantiate(rules.generalise(theorem, y), value)
    conclusion = f.substitute(
        f.both(replace(general, grants_means=True).defined(claim.show), general(claim.show)), names
    )
    return tautology(conclusion, [theorem, *premises])
