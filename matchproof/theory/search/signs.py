"""Signs that can be read off a term: squares, congruences, and products and sums of these."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Monomial, Poly, Word, chain, flipped, scalar
from matchproof.theory.library import inference
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search.algebra.factoring import cofactor, factors
from matchproof.theory.search.algebra.monomials import has_negative_term, rotations
from matchproof.theory.search.context import Context
from matchproof.theory.sizes import SCALAR, Size


def of_word(context: Context, word: Word, n: Size) -> Theorem | None:
    """word ⪰ 0, if it is QᵀQ or QᵀGQ for a known G."""
    if not word:
        return inference.identity(n)
    for k in range(len(word) // 2 + 1):
        middle, q = word[k : len(word) - k], word[len(word) - k :]
        if word[:k] != flipped(q):
            break
        centre = context.inequality(chain(middle, 1)) if middle else inference.identity(q[0].dims[0])
        if centre:
            return inference.congruent(centre, chain(q, centre.poly.shape[0]))
    return None


def _of_trace(context: Context, cycle: Word) -> Theorem | None:
    for word in rotations(cycle):
        if found := of_word(context, word, 1):
            return inference.traced(found)
    for word in rotations(cycle):
        for k in (k for k in range(1, len(word)) if word[0].dims[0] == word[k].dims[0]):
            if (a := of_word(context, word[:k], 1)) and (b := of_word(context, word[k:], 1)):
                return inference.trace_of_product(a, b)
    return None


def of_atom(context: Context, atom: Atom) -> Theorem | None:
    """atom ≥ 0 or atom > 0, if that is known or the atom is the trace of a form."""
    is_new = atom.op == "trace" and not context.inequality(atom.poly) and context.first_time(atom, "sign")
    if is_new and (found := _of_trace(context, atom.args)):
        context.remember(found)
    return context.inequality(atom.poly)


def _square(x: Poly, is_nonzero: Theorem | None) -> Theorem:
    return lemma("positive-square", [x], [is_nonzero]) if is_nonzero else inference.gram(x)


def _nonzero(context: Context, atom: Atom) -> Theorem | None:
    return context.known.get(f.negation(f.zero(atom.poly)))


def strictness(context: Context, monomial: Monomial, n: Size) -> bool | None:
    """What `of_monomial` would prove, without the proof: True for > 0, False for ≥ 0, None for nothing."""
    strict = True
    for atom, power in Counter(monomial[0]).items():
        sign = of_atom(context, atom)
        if sign is None and power % 2:
            return None
        strict &= (sign is not None and inference.is_strict(sign)) or (power % 2 == 0 and bool(_nonzero(context, atom)))
    if not monomial[1]:
        return strict
    matrix = of_word(context, monomial[1], n)
    return None if matrix is None else strict and inference.is_strict(matrix)


def of_monomial(context: Context, monomial: Monomial, n: Size) -> Theorem:
    """The sign of a monomial whose `strictness` is not None."""
    factors = []
    for atom, power in Counter(monomial[0]).items():
        sign = of_atom(context, atom)
        if sign and (power % 2 or inference.is_strict(sign)):
            factors += [sign] * power
        else:
            factors += [_square(atom.poly, _nonzero(context, atom))] * (power // 2)
    matrix = of_word(context, monomial[1], n)
    assert matrix is not None
    return reduce(lambda theorem, factor: inference.times(factor, theorem), factors, matrix)


def evident(context: Context, poly: Poly, *, strict: bool) -> Theorem | None:
    """poly ⪰ 0 or ≻ 0, if it is a known inequality up to scale or a sum of evidently non-negative terms."""
    if not poly.terms:
        return None if strict else inference.zero_is_psd(poly.shape)
    found = context.inequality(poly * (1 / poly.content))
    if found and (inference.is_strict(found) or not strict):
        return inference.scaled(poly.content, found)
    n = poly.shape[0]
    if has_negative_term(poly):
        return None
    levels = [strictness(context, monomial, n) for monomial in poly.terms]
    if None in levels or (strict and not any(levels)):
        return None
    return inference.added([inference.scaled(c, of_monomial(context, m, n)) for m, c in poly.terms.items()])


def learn_from_bounds(context: Context, atoms: Iterable[Atom]) -> None:
    """Learns the signs of scalar atoms that follow from bounds such as x ≥ 1."""
    for atom in atoms:
        if atom.shape != SCALAR or strictness(context, ((atom,), ()), 1) or not context.first_time(atom, "bounds"):
            continue
        facts = (theorem.poly for theorem in (*context.inequalities, *context.equations))
        is_bounded = any(((atom,), ()) in poly.terms and len(poly.terms) > 1 for poly in facts)
        if is_bounded and (weak := context.prove(f.psd(atom.poly), 1)):
            context.learn(context.prove(f.pd(atom.poly), 1) or weak)


def by_factors(
    context: Context, poly: Poly, method: Callable[[Poly], Theorem | None], *, strict: bool
) -> Theorem | None:
    """poly ≥ 0 or > 0, from the signs of its factors. The method proves each that is not evident."""
    if poly.shape != SCALAR or not poly.terms:
        return None
    unit, found = factors(poly)
    if sum(k for _, k in found) < 2:
        return None
    proofs = []
    for factor, _ in found:
        if not strict and len(factor.terms) > 1 and (vanishes := context.prove(f.zero(factor), 1)):
            return inference.as_inequality(inference.scaled_equation(vanishes, cofactor(unit, found, factor)))
    for factor, k in found:
        is_nonzero = context.prove(f.negation(f.zero(factor)), 1) if strict and k > 1 else None
        proofs += [_square(factor, is_nonzero)] * (k // 2)
        if k % 2:
            sign = evident(context, factor, strict=strict) or evident(context, -factor, strict=strict)
            likely = factor if unit > 0 else -factor
            sign = sign or method(likely) or method(-likely)
            if sign is None:
                return None
            unit *= 1 if sign.poly == factor else -1
            proofs.append(sign)
    if unit < 0 or (strict and not all(map(inference.is_strict, proofs))):
        return None
    return reduce(inference.times, proofs, rules.number(scalar(unit)))
