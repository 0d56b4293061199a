"""Nearby claims that assume more of a function, a law, a sequence or a step size. The mildest come first."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, count

from matchproof.checking.advice.formulas import Edit, bare
from matchproof.checking.advice.hypotheses import assuming, used, written_type
from matchproof.theory.language.claim import Claim
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import PROPERTIES, Expr, Variable

# The conditions on a function that take a constant, and the narrower types for the terms of a sequence.
_WITH_CONSTANT = ("smooth", "lipschitz", "strongly_convex")
_NARROWER = {"real": ("positive",), "matrix": ("symmetric", "psd"), "symmetric": ("psd",), "psd": ("pd",)}
_CURVATURES = ("convex", "concave", "strongly_convex")
_STEP_SIZES = ("{} <= 2/{}", "{} < 2/{}", "{} <= 1/{}", "{} <= 1/(2*{})", "{} <= 1/(4*{})")


def _assumed(claim: Claim) -> list[Expr]:
    """The conditions on functions that the assumptions hold, as they were written."""
    return [node.written for each in claim.assumptions for node in each.walk() if node.op in PROPERTIES]


def _spare_constants(claim: Claim) -> list[str]:
    """The positive numbers that no condition on a function names."""
    named = frozenset[str]().union(*(arg.free for node in _assumed(claim) for arg in node.args))
    return [v.name for v in used(claim) if v.kind == "positive" and v.name not in named]


def _minimising(claim: Claim, f: Variable, z: Variable) -> Edit:
    names = chain("yuw", map("y{}".format, count(1)))
    y = next(name for name in names if not re.search(rf"\b{name}\b", repr(bare(claim))))
    edit = assuming(claim, f"forall({y}, {f.name}({z.name}) <= {f.name}({y}))")
    return replace(edit, table={**edit.table, "let": {**edit.table["let"], y: written_type(z, z.kind)}})


def _each_then_all(claim: Claim, condition: str, names: list[str]) -> Iterator[Edit]:
    groups = [[name] for name in names] + [names] * (len(names) > 1)
    return (assuming(claim, *map(condition.format, group), first=True) for group in groups)


def _functions(claim: Claim) -> dict[Variable, set[str]]:
    """Each function, and the kinds of condition that are assumed of it."""
    functions = (v for v in claim.variables if v.kind == "function")
    return {f: {node.op for node in _assumed(claim) if node.value.name == f.name} for f in functions}


def curvatures(claim: Claim, kind: str) -> Iterator[Edit]:
    """Edits that make functions `convex` or `concave`, of which neither is assumed."""
    names = [f.name for f, has in _functions(claim).items() if f.shape == SCALAR and has.isdisjoint(_CURVATURES)]
    return _each_then_all(claim, kind + "({})", names)


def of_functions(claim: Claim) -> Iterator[Edit]:
    """Edits that make a function convex, or give it a constant that the claim has."""
    yield from curvatures(claim, "convex")
    for f, has in _functions(claim).items():
        for kind in (kind for kind in _WITH_CONSTANT if kind not in has):
            yield from (assuming(claim, f"{kind}({f.name}, {c})", first=True) for c in _spare_constants(claim))


def minimisers(claim: Claim) -> Iterator[Edit]:
    """Edits that make a point a minimiser, if the statement takes a function's value there and not its gradient."""
    nodes = list(claim.show.walk())
    sloped = [node.args[1].value for node in nodes if node.op == "gradient"]
    taken = [(node.args[0].value, node.args[1].value) for node in nodes if node.op == "apply" and node.shape == SCALAR]
    for f, z in dict.fromkeys(taken):
        if z in used(claim) and z not in sloped:
            yield replace(_minimising(claim, f, z), needs_proof=True)


def of_laws(claim: Claim) -> Iterator[Edit]:
    """Edits that give a law a sign, a zero mean, or a range if no probability is assumed yet."""
    laws = [law.value for law in claim.laws if law.op == "law" and law.args[0].value in claim.variables]
    scalars = [x.name for x in laws if x.kind == "real"]
    linear = [x.name for x in laws if x.kind in ("real", "vector", "matrix")]
    yield from _each_then_all(claim, "prob({} >= 0) == 1", scalars)
    yield from _each_then_all(claim, "E({}) == 0", linear)
    if any(node.written.op == "prob" for each in claim.assumptions for node in each.walk()):
        return
    yield from _each_then_all(claim, "prob(0 <= {} <= 1) == 1", scalars)
    for c in _spare_constants(claim):
        bounds = (f"prob({'abs' if name in scalars else 'norm'}({name}) <= {c}) == 1" for name in linear)
        yield from (replace(assuming(claim, bound), needs_proof=True) for bound in bounds)


def of_sequences(claim: Claim) -> Iterator[Edit]:
    """Edits that narrow the type of a sequence's terms, or start it at zero."""
    table = bare(claim)
    for v in (v for v in claim.variables if v.kind == "sequence"):
        for kind in _NARROWER.get(v.of, ()) if v.shape[0] == v.shape[1] else ():
            written = f"sequence({written_type(v.element, kind)})"
            yield Edit(f"make {v.name} {written}", {**table, "let": {**table["let"], v.name: written}})
        yield replace(assuming(claim, f"{v.name}[0] == 0"), needs_proof=True)


def of_numbers(claim: Claim) -> Iterator[Edit]:
    """Edits that give real numbers a sign."""
    return _each_then_all(claim, "{} >= 0", [v.name for v in used(claim) if v.kind == "real"])


def of_counts(claim: Claim) -> Iterator[Edit]:
    """Edits that leave out the first value of a size which the statement uses as a number."""
    sizes = dict.fromkeys(node.value for node in claim.show.walk() if node.op == "size")
    return (assuming(claim, f"{size} >= 2", first=True) for size in sizes)


def step_sizes(claim: Claim) -> Iterator[Edit]:
    """Edits that bound a positive number by a multiple of 1/L, where some function is L-smooth."""
    constants = (node.args[0] for node in _assumed(claim) if node.op == "smooth")
    for constant in dict.fromkeys(each.value.name for each in constants if each.op == "var"):
        for step in _spare_constants(claim):
            yield from (assuming(claim, limit.format(step, constant)) for limit in _STEP_SIZES)
