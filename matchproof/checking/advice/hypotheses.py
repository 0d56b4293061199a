"""Nearby claims that assume more. For any one variable, the mildest change comes first."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, permutations

from matchproof.checking.advice import formulas
from matchproof.checking.advice.formulas import Edit, bare, with_list
from matchproof.checking.goals.side_conditions import distinct
from matchproof.theory.language.claim import Claim, texts
from matchproof.theory.language.printer import ATOM, PRODUCT, SIGN, Printer, Unprintable
from matchproof.theory.operators import hints_of
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import ABSTRACT_KINDS, SYMMETRIC_TYPES, TYPES, Variable, conditions_of_type, mentions, use

_NARROWER = {"matrix": ("symmetric", "psd", "pd"), "symmetric": ("psd", "pd"), "psd": ("pd",), "real": ("positive",)}
_STRICT: dict[type, str] = {ast.LtE: "<", ast.GtE: ">"}
_SIGNS = {"real": "{} >= 0", "vector": "min({}) >= 0"}


def used(claim: Claim) -> list[Variable]:
    """The free numbers, vectors and matrices that the assumptions or the statement mention."""
    free = claim.show.free.union(*(assumption.free for assumption in claim.assumptions))
    return [v for v in claim.variables if v.name in free and v.kind not in ("index", *ABSTRACT_KINDS)]


def written_type(variable: Variable, kind: str) -> str:
    sizes = variable.shape[: TYPES[kind]]
    return kind + (f"({', '.join(map(str, sizes))})" if sizes else "")


def is_square(variable: Variable) -> bool:
    return variable.shape[0] == variable.shape[1] and variable.shape != SCALAR


def retyped(claim: Claim, variables: list[Variable], kind: str) -> Edit:
    """The claim with a narrower type. A function's parameter keeps its own, since a derivative must move it freely."""
    parameters = {parameter.name for function in claim.functions for parameter in function.parameters}
    if any(variable.name in parameters for variable in variables):
        conditions = (each for variable in variables for each in conditions_of_type(kind, use(variable)))
        return assuming(claim, *map(Printer(claim).text, conditions), first=True)
    table, types = bare(claim), {variable.name: written_type(variable, kind) for variable in variables}
    change = " and ".join(f"{name} {written}" for name, written in types.items())
    return Edit(f"make {change}", {**table, "let": {**table["let"], **types}}, may_equate=kind in SYMMETRIC_TYPES)


def assuming(claim: Claim, *conditions: str, first: bool = False) -> Edit:
    old = texts(claim.table, "assume")
    assumptions = [*conditions, *old] if first else [*old, *conditions]
    return Edit(f"assume {' and '.join(conditions)}", with_list(bare(claim), "assume", assumptions))


def narrower_types(claim: Claim) -> Iterator[Edit]:
    """Edits that narrow a type: of one variable at a time, and then of all of a type together."""
    variables = [v for v in used(claim) if v.kind != "matrix" or is_square(v)]
    for variable in variables:
        if variable.kind in _SIGNS:
            yield assuming(claim, _SIGNS[variable.kind].format(variable.name), first=True)
        for kind in _NARROWER.get(variable.kind, ()):
            yield retyped(claim, [variable], kind)
    for kind, sign in _SIGNS.items():
        if len(together := [v for v in variables if v.kind == kind]) > 1:
            yield assuming(claim, *(sign.format(v.name) for v in together), first=True)
    for kind in ("symmetric", "psd", "pd", "positive"):
        if len(together := [v for v in variables if kind in _NARROWER.get(v.kind, ())]) > 1:
            yield retyped(claim, together, kind)


def distributions(claim: Claim) -> Iterator[Edit]:
    """Edits that make a vector a probability vector, or a matrix stochastic: one at a time, and then in pairs."""
    for old, new in (("vector", "simplex"), ("matrix", "stochastic")):
        variables = [v for v in used(claim) if v.kind == old]
        groups = (group for count in (1, 2) for group in combinations(variables, count))
        yield from (retyped(claim, list(group), new) for group in groups)


def full_rank(claim: Claim) -> Iterator[Edit]:
    """Edits that assume full rank where the claim takes a rank or a pseudo-inverse."""
    printer = Printer.of(claim)
    names = {variable.name for variable in claim.variables}
    ranked = (node.args[0] for node in reversed(claim.nodes) if hints_of(node.op).reads_rank and node.free <= names)
    needs = []
    for matrix in distinct(list(ranked)):
        with suppress(Unprintable):
            x, left, right = (printer.text(matrix, place) for place in (ATOM, PRODUCT, SIGN))
            needs.append((f"is_pd({x}.T @ {right})", f"is_pd({left} @ {x}.T)"))
    yield from (assuming(claim, condition) for need in needs for condition in need)
    yield from (assuming(claim, *group) for group in zip(*needs, strict=True) if len(needs) > 1)


def stricter(claim: Claim) -> Iterator[Edit]:
    """Edits that make an assumption strict. Searches look on a boundary and seldom beside it, so they flatter these."""
    for formula, tree in zip(formulas.assumptions(claim), claim.assumptions, strict=False):
        if mentions(tree, *ABSTRACT_KINDS):
            continue
        links = [link for link in formulas.links(formula) if link[1] in _STRICT]
        changed = [formula.joining(left, right, _STRICT[relation]) for left, relation, right in links]
        changed += [formula.replacing(call.func, "is_pd") for call in formula.calls("is_psd")]
        yield from (replace(formula.edit("make an assumption strict", text), needs_proof=True) for text in changed)


def non_degenerate(claim: Claim) -> Iterator[Edit]:
    variables = used(claim)
    non_zero = [f"{v.name} != 0" for v in variables if v.kind not in ("positive", "pd", "orthonormal")]
    for condition in non_zero:
        yield assuming(claim, condition, first=True)
    if len(non_zero) > 1:
        yield assuming(claim, *non_zero, first=True)
    for x in (v.name for v in variables if v.kind in ("matrix", "symmetric") and is_square(v)):
        yield assuming(claim, f"det({x}) != 0", first=True)
    for x in (v.name for v in variables if v.kind == "matrix" and not is_square(v)):
        yield assuming(claim, f"is_pd({x}.T @ {x})", first=True)
        yield assuming(claim, f"is_pd({x} @ {x}.T)", first=True)


def commuting(claim: Claim) -> list[str]:
    """For each two square matrices of one size, the condition that they commute."""
    pairs = [(a.name, b.name) for a, b in combinations(used(claim), 2) if a.shape == b.shape and is_square(a)]
    return [f"{a} @ {b} == {b} @ {a}" for a, b in pairs]


def symmetries(claim: Claim) -> Iterator[Edit]:
    """Edits that centre a law, or assume that matrices commute."""
    for law in formulas.laws(claim):
        for call in law.calls("normal"):
            yield law.edit("centre the law", law.replacing(call.args[0], "0"))
    yield from (assuming(claim, condition) for condition in commuting(claim))
    yield from [assuming(claim, *commuting(claim))] * (len(commuting(claim)) > 1)


def structure(claim: Claim) -> Iterator[Edit]:
    """Assumptions that leave few points: nested ranges, unit length, orthogonality, a fixed sum."""
    variables = used(claim)
    if any(node.op in ("pinv", "limit") for node in claim.nodes):
        for a in (v for v in variables if v.kind in SYMMETRIC_TYPES and v.kind != "pd"):
            for b in (v for v in variables if v is not a and v.shape[0] == a.shape[0]):
                yield assuming(claim, f"covers({a.name}, {b.name})")
    vectors = [v for v in variables if v.kind == "vector"]
    yield from (assuming(claim, f"dot({v.name}, {v.name}) == 1") for v in vectors)
    yield from (assuming(claim, f"dot({u.name}, {v.name}) == 0") for u, v in combinations(vectors, 2))
    yield from (retyped(claim, [v], "orthonormal") for v in variables if v.kind == "matrix")
    sums = (assuming(claim, f"sum({v.name}) == {total}") for v in vectors for total in (1, 0))
    yield from (replace(edit, needs_proof=True) for edit in sums)
    yield from distributions(claim)


def ranges(claim: Claim) -> Iterator[Edit]:
    """Edits that put a scalar between 0 and 1, on one side of 1, or below another."""
    scalars = [v for v in used(claim) if v.kind in ("real", "positive")]
    for v in scalars:
        conditions = ["{} <= 1", "{} < 1", "{} >= 1", *["0 <= {} <= 1"] * (v.kind == "real")]
        yield from (assuming(claim, condition.format(v.name)) for condition in conditions)
    positive = [v.name for v in scalars if v.kind == "positive"]
    yield from (assuming(claim, f"{a} <= {b}") for a, b in permutations(positive, 2))
