"""How a formula depends on its variable: as a polynomial, through sums over positions, or through one inner term."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas, rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, chain, product, require, total, variable
from matchproof.theory.library import induction
from matchproof.theory.library.calculus import ZERO
from matchproof.theory.library.norm_bounds import Norm
from matchproof.theory.library.replacement import opened
from matchproof.theory.search.algebra.monomials import all_atoms, excess, inside
from matchproof.theory.search.analysis.setting import Setting
from matchproof.theory.sizes import SCALAR

NONLINEAR = 99


def degree(term: Poly | Atom, w: Atom) -> int:
    """The degree in w, which is `NONLINEAR` or more for what is no polynomial."""
    if w not in term.free:
        return 0
    if isinstance(term, Poly):
        return max(sum(degree(atom, w) for atom in scalars + word) for scalars, word in term.terms)
    if term.op in ("T", "trace", "sum", "series", "lambda", "diag", "kron", "vec"):
        return sum(degree(arg, w) for arg in term.args)
    return 1 if term is w else NONLINEAR


def split(e: Poly, w: Atom, most: int) -> tuple[Poly, dict[Poly, Poly]]:
    """The part of a scalar up to this degree, and each other product that holds w with its fixed coefficient."""
    low, others = ZERO, dict[Poly, Poly]()
    for (scalars, word), c in sorted(e.terms.items()):
        if degree(moving := product(a for a in scalars if w in a.free), w) <= most:
            low += Poly(SCALAR, {(scalars, word): c})
        else:
            others[moving] = others.get(moving, ZERO) + product(a for a in scalars if w not in a.free) * c
    return low, others


def common_factor(e: Poly, w: Atom, fits: Callable[[Atom], bool] = bool) -> tuple[Poly, Poly]:
    """The product of the fixed scalars that every term has, and the quotient."""
    shared = tuple(
        a for a in e.atoms if w not in a.free and fits(a) for _ in range(min(s.count(a) for s, _ in e.terms))
    )
    return product(shared), Poly(
        e.shape, {(excess(scalars, shared), word): c for (scalars, word), c in e.terms.items()}
    )


def coefficient(linear: Poly, y: Atom) -> Poly | None:
    """g, if the scalar is ⟨g, y⟩ plus what is free of y."""
    parts = []
    for (scalars, _), c in linear.terms.items():
        if moving := [a for a in scalars if y in a.free]:
            word = moving[0].args if moving[0].op == "trace" else (moving[0],)
            word = word if y in word else tuple(letter.T for letter in reversed(word))
            if y not in word or len(moving) > 1:
                return None
            rest = word[word.index(y) + 1 :] + word[: word.index(y)]
            parts.append(product(a for a in scalars if a is not moving[0]) * chain(rest, y.dims[0]).T * c)
    g = total(y.dims, parts)
    return None if y in g.free else g


@dataclass(frozen=True)
class GeneralTerm:
    """The general term of one or more sums at a new variable, in a branch that knows its range."""

    setting: Setting
    k: Atom
    term: Poly
    count: Poly | None

    def total(self, term: Poly) -> Poly:
        return f.summed(self.k, term) if self.count is None else induction.series(self.k, term, self.count)

    def summed(self, termwise: Theorem) -> Theorem:
        return (
            rules.sum_terms(termwise, self.k) if self.count is None else induction.summed(self.k, termwise, self.count)
        )


def _binder(atom: Atom) -> Atom:
    return atom if atom.op == "sum" else atom.args[0].atoms[0]


def general_term(setting: Setting, products: dict[Poly, Poly]) -> GeneralTerm | None:
    """The first sum or series among the products, together with the others over the same range."""
    sums = {atom: c for part, c in products.items() if (atom := part.lone_atom) and atom.op in ("sum", "series")}
    if not sums:
        return None
    first = next(iter(sums))
    k, inner = setting.introducing(_binder(first).detail)
    alike = (a for a in sums if a.args[1:] == first.args[1:] and _binder(a).detail.dims == k.dims)
    term = total(SCALAR, (sums[a] * f.substitute(_binder(a).args[0], {_binder(a).detail: k.poly}) for a in alike))
    count = first.args[1] if first.op == "series" else None
    return GeneralTerm(inner if count is None else inner.assuming(lambdas.below(k.poly, count)), k, term, count)


def _through(e: Poly, u: Poly, w: Atom, hole: Atom) -> Poly:
    """The term with the hole for u, and for each multiple of u among the terms of a sum."""
    key = min(m for m in u.terms if any(w in a.free for a in m[0] + m[1]))
    k = e.terms.get(key, 0) / u.terms[key] if e.shape == u.shape else 0

    def of_atom(atom: Atom) -> Poly:
        if atom.poly == u:
            return hole.poly
        if w not in atom.free or atom.op in ("var", "T", "trace") or isinstance(atom.detail, Atom):
            return atom.poly
        require(atom.op != "indicator", "an indicator is no part of a convex function")
        return f.build(atom.op, [_through(arg, u, w, hole) for arg in atom.args], atom.detail)

    return f.rebuilt(e - u * k, of_atom) + hole.poly * k if k else f.rebuilt(e, of_atom)


def _exponents(e: Poly, w: Atom) -> Iterator[tuple[Poly, Poly]]:
    """(outer, u) for a term that is a function of Σᵢ exp(uᵢ), such as log-sum-exp."""
    for atom in (a for a in all_atoms(e) if a.op == "sum" and a.shape == SCALAR and w in a.free):
        i, term = opened(atom)
        if term.lone_atom and term.atoms[0].op == "exp" and (u := coefficient(term.atoms[0].args[0], i)):
            hole, z = variable("inner:sum", SCALAR), variable("inner:z", u.shape)
            whole = f.summed(i, f.opaque("exp", i.poly.T @ z.poly))
            yield lambdas.function(z, f.substitute(_through(e, atom.poly, w, hole), {hole: whole})), u


def compositions(e: Poly, w: Atom) -> list[tuple[Poly, Poly]]:
    """Each (outer, u) with outer(u) = e, where the function is free of w. Those with an affine u come first."""
    atoms = [a for a in all_atoms(e) if w in a.free and not isinstance(a.detail, Atom) and a.op not in ("T", "trace")]
    inner = [arg for a in atoms for arg in a.args if w in arg.free and (arg.shape == SCALAR or a.op == "apply")]
    inner += [a.poly for a in all_atoms(e) if w in a.free and a.shape == SCALAR]
    found = list(_exponents(e, w))
    for u in dict.fromkeys(inner):
        hole = variable("inner:z", u.shape)
        found += [(lambdas.function(hole, _through(e, u, w, hole)), u)] * (u not in (e, -e))
    found = [(outer, u) for outer, u in found if w not in outer.free and lambdas.applied(outer, u) == e]
    return sorted(found, key=lambda pair: degree(pair[1], w) > 1)


def matrix_norm(e: Poly, w: Atom) -> tuple[Norm, Poly] | None:
    """The norm and the matrix, if the scalar is an operator or nuclear norm of a product that is linear in w."""
    for atom in (a for a in inside(e) if a.op in ("lambda_max", "sqrtm") and len(a.args[0].terms) == 1):
        ((_, word),) = atom.args[0].terms
        m = chain(word[len(word) // 2 :], atom.args[0].shape[0])
        for norm in (each for each in Norm if degree(m, w) == 1 and each.of(m) == e):
            return norm, m
    return None


def has_kinks(e: Poly, w: Atom) -> bool:
    return any(atom.op in ("max", "max_entry") and w in atom.free for atom in inside(e))
