"""Methods for `exists`, as a premise and as a goal, and for a `forall` over a literal count."""

from collections.abc import Callable, Iterator

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.lambdas import applied, below
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, product, scalar
from matchproof.theory.library import induction, inference
from matchproof.theory.library.generic import without_witnesses
from matchproof.theory.library.induction import ONE, ZERO
from matchproof.theory.library.replacement import moved
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.analysis.abstraction import is_plain
from matchproof.theory.search.analysis.sequences import instances
from matchproof.theory.search.analysis.sequences.counts import by_counting
from matchproof.theory.search.analysis.sequences.reading import factors_of, heads, terms_with
from matchproof.theory.search.analysis.sequences.steps import settled
from matchproof.theory.search.analysis.setting import Effort, Setting, method
from matchproof.theory.sizes import SCALAR

MAX_WITNESSES = 6


def is_existential(p: Atom) -> bool:
    return p.op == "not" and p.args[0].op == "forall"


@method(Effort.EVIDENT, lambda _, goal: instances.literal_count(goal) is not None, share=0.8)
def unrolled(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Proves a `forall` over k < n for k = 0, 1, …, n − 1."""
    k, body, _ = setting.opening(goal)
    cases, claim = [induction.nonnegative(k.poly)], f.either(*body.args[1:])
    count = instances.literal_count(goal) or 0
    for value in map(scalar, range(count)):
        if (found := setting.prove(induction.at(claim, k, value), effort)) is None:
            return None
        same = f.zero(value - k.poly)
        there = moved(found, rules.assume(same), value, k, claim)
        cases += [rules.discharge(there, same), induction.equal_or_below(value, k.poly)]
    return rules.generalise(tautology(body, [*cases, _apart(k.poly, scalar(count))]), k)


def _apart(k: Poly, count: Poly) -> Theorem:
    """That k ≥ count and k < count never hold together."""
    late, early = f.psd(k - count), below(k, count)
    absurd = inference.contradiction(inference.added([rules.assume(late), rules.assume(early), inference.identity(1)]))
    return rules.discharge(rules.discharge(absurd, late), early)


def _promise(setting: Setting) -> Theorem | None:
    promises = (t for t in setting.facts("not") if is_existential(t.conclusion))
    return next((t for t in promises if ("named", t.conclusion) not in setting.tried), None)


@method(Effort.ROUTINE, lambda setting, _: _promise(setting), share=0.8)
def name_a_witness(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Proves the goal with a name for the value that a known `exists` promises."""
    if (promise := _promise(setting)) is None:
        return None
    x, body, inner = setting.opening(promise.conclusion.args[0])
    inner.tried.add(("named", promise.conclusion))
    found = inner.assuming(f.negation(body)).prove(goal, effort)
    return found and without_witnesses(found, promise, [x], [f.negation(body)])


def with_last_step(setting: Setting, count: Poly, prove: Callable[[Setting, Atom], Theorem | None]) -> Theorem | None:
    """What `prove` finds with a new variable k and the hypothesis k + 1 = count. The count must be at least 1."""
    k, inner = setting.introducing(f.NATURAL)
    is_last, nonempty = f.zero(k.poly + ONE - count), by_counting(setting, below(ZERO, count))
    if nonempty is None or (found := prove(inner.assuming(is_last), k)) is None:
        return None
    return without_witnesses(found, induction.has_predecessor(count, nonempty), [k], [is_last])


def _squared(inner: Setting, k: Atom, wrong: Theorem) -> Theorem | None:
    """h − c² from √h − c, for a bound c that is not negative. A sum of squares is what recursions bound."""
    root = next((a for a in wrong.poly.atoms if (a.op, a.detail) == ("root", 2) and k in a.free), None)
    if root is None or k in (c := root.poly - wrong.poly).free:
        return None
    square = c.atoms[0].args[0] if c.lone_atom and (c.atoms[0].op, c.atoms[0].detail) == ("root", 2) else c * c
    return settled(inner.knowing(wrong), f.build(wrong.conclusion.op, [root.args[0] - square]), Effort.ROUTINE)


def _weights(k: Atom, inner: Setting, poly: Poly) -> Iterator[Theorem]:
    """Positive weights: the terms of a series in the polynomial, its factors in a known recursion, and 1."""
    sums = (atom for atom in all_atoms(poly) if atom.op == "series" and atom.shape == SCALAR and k not in atom.free)
    options = [applied(atom.args[0], k.poly) for atom in sums]
    own = heads(terms_with(poly, lambda atom: k in atom.free))
    wanted = factors_of(poly, own)
    for fact in inner.at_positions(k).facts("psd"):
        factors = [c for m, c in factors_of(fact.poly, own).items() if m in wanted and len(c.terms) == 1]
        options += [product(a for a in c.atoms if k in a.free) for c in factors[:1] if k in c.free]
    options = [ONE, *(each for each in options if not heads(each) & own)]
    for weight in dict.fromkeys(reversed(options)):
        yield from filter(None, [inner.prove(f.pd(weight))])


def is_some_step(goal: Atom) -> bool:
    return is_existential(goal) and instances.runs_over(goal.args[0], "natural")


@method(Effort.ROUTINE, lambda _, goal: is_some_step(goal), 0.7)
def some_term_by_the_mean(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    return by_the_mean(setting, goal, effort, _weights)


def by_the_mean(
    setting: Setting, goal: Atom, effort: Effort, weights: Callable[[Atom, Setting, Poly], Iterator[Theorem]]
) -> Theorem | None:
    """Proves that some term is not negative, from the same of their sum or of a weighted sum."""
    k, body, inner = setting.opening(none := goal.args[0])
    count, wanted = instances.count_of(none), f.negation(f.either(*body.args[1:]))
    opposite = inference.opposite_order(wanted)
    if count is None or opposite is None or not (nonempty := by_counting(setting, below(ZERO, count))):
        return None
    inner = inner.assuming(below(k.poly, count))
    each = [rules.instantiate(rules.assume(none), k.poly), rules.assume(below(k.poly, count))]
    wrong = inference.by_trichotomy(opposite, wanted.args[0], *each)
    wrong = _squared(inner, k, wrong) or wrong
    for weight in weights(k, inner, wrong.poly):
        whole = induction.summed(k, inference.times(weight, wrong), count, nonempty)
        if found := setting.fuel.try_with(
            setting.fuel.left * 2 // 3, setting.prove, f.build(wanted.op, [-whole.poly]), effort
        ):
            return rules.discharge(inference.contradiction(inference.added([whole, found])), none)
    return None


def _witnesses(setting: Setting, goal: Atom) -> list[Poly]:
    x = goal.args[0].detail
    atoms = [a for p in (goal, *setting.known) for a in all_atoms(p) if a.shape]
    values = [*(y.poly for y in reversed(setting.variables)), *(a.args[1] for a in atoms if a.op == "apply")]
    values += [*(a.poly for a in atoms if a.op in ("apply", "gradient", "E", "size")), x.poly * 0]
    return list(dict.fromkeys(v for v in values if v.shape == x.shape and f.has_sort(v, x.sort)))[:MAX_WITNESSES]


@method(Effort.ROUTINE, lambda _, goal: is_existential(goal) and not is_plain(goal), share=0.7)
def guess_a_witness(setting: Setting, goal: Atom, effort: Effort) -> Theorem | None:
    """Tries the values in sight, and for some k < T the last."""
    none = goal.args[0]

    def at(inner: Setting, value: Poly) -> Theorem | None:
        wrong = rules.instantiate(rules.assume(none), value)
        found = setting.fuel.try_with_half(inner.prove, f.negation(wrong.conclusion), effort)
        return found and tautology(goal, [found, rules.discharge(wrong, none)])

    if instances.runs_over(none, "index") and (found := setting.plainly(goal, effort)):
        return found
    if found := next(filter(None, (at(setting, value) for value in _witnesses(setting, goal))), None):
        return found
    count = instances.count_of(none) if instances.runs_over(none, "natural") else None
    return with_last_step(setting, count, lambda inner, k: at(inner, k.poly)) if count else None
