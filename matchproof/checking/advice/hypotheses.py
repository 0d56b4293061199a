"""Nearby claims that assume more. For any one variable, the mildest change comes first."""

import ast
from collections.abc import Iterator
from itertools import combinations

from matchproof.checking.advice import formulas
from matchproof.checking.advice.formulas import ATOM, PRODUCT, SUM, Edit, Formula, bare, with_list
from matchproof.theory.language.claim import Claim, texts
from matchproof.theory.operators import hints_of
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import SYMMETRIC_TYPES, TYPES, Variable

_NARROWER = {"matrix": ("symmetric", "psd", "pd"), "symmetric": ("psd", "pd"), "psd": ("pd",), "real": ("positive",)}


def used(claim: Claim) -> list[Variable]:
    """The free variables that the assumptions or the statement mention."""
    free = claim.show.free.union(*(assumption.free for assumption in claim.assumptions))
    return [variable for variable in claim.variables if variable.name in free and variable.kind != "index"]


def written_type(variable: Variable, kind: str) -> str:
    sizes = variable.shape[: TYPES[kind]]
    return kind + (f"({', '.join(map(str, sizes))})" if sizes else "")


def _is_square(variable: Variable) -> bool:
    return variable.shape[0] == variable.shape[1] and variable.shape != SCALAR


def _retyped(claim: Claim, variables: list[Variable], kind: str) -> Edit:
    table, types = bare(claim), {variable.name: written_type(variable, kind) for variable in variables}
    change = " and ".join(f"{name} {written}" for name, written in types.items())
    return Edit(f"make {change}", {**table, "let": {**table["let"], **types}})


def _assuming(claim: Claim, *conditions: str, first: bool = False) -> Edit:
    old = texts(claim.table, "assume")
    assumptions = [*conditions, *old] if first else [*old, *conditions]
    return Edit(f"assume {' and '.join(conditions)}", with_list(bare(claim), "assume", assumptions))


def narrower_types(claim: Claim) -> Iterator[Edit]:
    """Edits that narrow a type: of one variable at a time, and then of all of a type together."""
    variables = [v for v in used(claim) if v.kind != "matrix" or _is_square(v)]
    for variable in variables:
        if variable.kind == "real":
            yield _assuming(claim, f"{variable.name} >= 0", first=True)
        for kind in _NARROWER.get(variable.kind, ()):
            yield _retyped(claim, [variable], kind)
    for kind in ("symmetric", "psd", "pd", "positive"):
        if len(together := [v for v in variables if kind in _NARROWER.get(v.kind, ())]) > 1:
            yield _retyped(claim, together, kind)


def _regular(formula: Formula, node: ast.expr) -> list[str]:
    """Conditions under which an operation is well behaved, the mildest first. Those of the wrong shape do not parse."""
    function = formula.function(node)
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div) and formula.source.number(node.right) is None:
        return [f"{formula.text(node.right, SUM)} {relation} 0" for relation in ("!=", ">")]
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Pow):
        base, exponent = formula.text(node.left, SUM), formula.source.number(node.right)
        if formula.source.name(node.right) != "T" and (exponent is None or exponent < 0 or exponent.denominator > 1):
            if formula.shape(node.left) in (SCALAR, None):
                return [f"{base} {relation} 0" for relation in ("!=", ">=", ">")]
            return [f"det({base}) != 0", f"is_pd({base})"]
    if not isinstance(node, ast.Call):
        return []
    x = formula.text(node.args[0], SUM)
    if hints_of(function or "").reads_rank:
        right, left = formula.text(node.args[0], PRODUCT), formula.text(node.args[0], ATOM)
        return [f"is_pd({left}.T @ {right})", f"is_pd({right} @ {left}.T)"]
    return [guard.format(x) for guard in hints_of(function or "").guards]


def regularity(claim: Claim, *, is_undefined: bool) -> Iterator[Edit]:
    """Edits that assume invertible, non-zero or full rank where the claim inverts or divides, inner parts first."""
    places = [*formulas.assumptions(claim), *reversed(formulas.statement(claim))]
    wanted = (
        tuple(_regular(formula, node))
        for formula in places
        for node in reversed(formula.nodes)
        if is_undefined or hints_of(formula.function(node) or "").reads_rank
    )
    needs = list(filter(None, dict.fromkeys(wanted)))
    groups: list[tuple[str, ...]] = [(condition,) for need in needs for condition in need]
    if len(needs) > 1:
        groups += [tuple(need[k] for need in needs) for k in (0, -1)]
    for group in groups:
        yield _assuming(claim, *group)
        if is_undefined and claim.assumptions:
            # Assumptions are read in order, so a condition that guards one of them must come before it.
            yield _assuming(claim, *group, first=True)


def stricter(claim: Claim) -> Iterator[Edit]:
    for formula in formulas.assumptions(claim):
        for left, relation, right in formulas.links(formula):
            if strict := {ast.LtE: "<", ast.GtE: ">"}.get(relation):
                yield formula.edit("make an assumption strict", formula.joining(left, right, strict))
        for call in formula.calls("is_psd"):
            yield formula.edit("make an assumption strict", formula.replacing(call.func, "is_pd"))


def non_degenerate(claim: Claim) -> Iterator[Edit]:
    variables = used(claim)
    non_zero = [f"{v.name} != 0" for v in variables if v.kind not in ("positive", "pd", "orthonormal")]
    for condition in non_zero:
        yield _assuming(claim, condition, first=True)
    if len(non_zero) > 1:
        yield _assuming(claim, *non_zero, first=True)
    for x in (v.name for v in variables if v.kind in ("matrix", "symmetric") and _is_square(v)):
        yield _assuming(claim, f"det({x}) != 0", first=True)
    for x in (v.name for v in variables if v.kind == "matrix" and not _is_square(v)):
        yield _assuming(claim, f"is_pd({x}.T @ {x})", first=True)
        yield _assuming(claim, f"is_pd({x} @ {x}.T)", first=True)


def structure(claim: Claim) -> Iterator[Edit]:
    """A mean of zero, commuting matrices, one range inside another, unit length, and a scalar on one side of 1."""
    variables = used(claim)
    for law in formulas.laws(claim):
        for call in law.calls("normal"):
            yield law.edit("centre the law", law.replacing(call.args[0], "0"))
    pairs = [(a, b) for a, b in combinations(variables, 2) if a.shape == b.shape and _is_square(a)]
    commuting = [f"{a.name} @ {b.name} == {b.name} @ {a.name}" for a, b in pairs]
    for condition in commuting:
        yield _assuming(claim, condition)
    if len(commuting) > 1:
        yield _assuming(claim, *commuting)
    if any(node.op in ("pinv", "limit") for node in claim.nodes):
        for a in (v for v in variables if v.kind in SYMMETRIC_TYPES and v.kind != "pd"):
            for b in (v for v in variables if v is not a and v.shape[0] == a.shape[0]):
                yield _assuming(claim, f"covers({a.name}, {b.name})")
    for v in variables:
        if v.kind == "vector":
            yield _assuming(claim, f"dot({v.name}, {v.name}) == 1")
        elif v.kind == "matrix":
            yield _retyped(claim, [v], "orthonormal")
        elif v.kind == "positive":
            yield from (_assuming(claim, f"{v.name} {relation} 1") for relation in ("<=", ">="))
