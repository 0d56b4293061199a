"""After a proof: the assumptions that can go and the types that can be wider, all of them together."""

import ast
from collections.abc import Iterator, Mapping

from matchproof.checking.advice import formulas
from matchproof.checking.advice.formulas import Formula, bare, with_list
from matchproof.checking.advice.hypotheses import used, written_type
from matchproof.checking.advice.trials import Proved, Trials
from matchproof.checking.verdict import Unneeded
from matchproof.theory.language.claim import Table, texts
from matchproof.theory.language.printer import AND, SUM
from matchproof.theory.tree import Variable

_WIDER = {
    "pd": ("psd", "symmetric", "matrix"),
    "psd": ("symmetric", "matrix"),
    "symmetric": ("matrix",),
    "orthonormal": ("matrix",),
    "positive": ("real",),
    "simplex": ("vector",),
    "stochastic": ("matrix",),
}
# The two halves of a type, either of which may be enough.
_HALVES = {
    "simplex": ("forall(i, {1}, {0}[i] >= 0)", "sum({0}) == 1"),
    "stochastic": ("forall(i, {1}, forall(j, {2}, {0}[i, j] >= 0))", "{0} @ ones({2}) == ones({1})"),
}
_RELATIONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


def _parts(formula: Formula) -> list[str]:
    """An assumption such as 0 < a < 1 or p and q is two."""
    root = formula.source.root
    if isinstance(root, ast.BoolOp) and isinstance(root.op, ast.And):
        return [formula.text(part, AND) for part in root.values]
    if isinstance(root, ast.Compare) and len(root.ops) > 1:
        chain = list(formulas.links(formula))[: len(root.ops)]
        return [f"{formula.text(a, SUM)} {_RELATIONS[relation]} {formula.text(b, SUM)}" for a, relation, b in chain]
    return [formula.source.text]


def _widest(trials: Trials, tables: list[Table]) -> tuple[int, Proved] | None:
    """The last that is proved, of claims that each assume less than the one before."""
    survivors = []
    for table in tables:
        if (candidate := trials.parsed(table)) is None or trials.failure(candidate):
            break
        survivors.append(candidate)
    for k, candidate in reversed(list(enumerate(survivors))):
        if (points := trials.survivor(candidate)) and (proved := trials.proved(candidate, points[0])):
            return k, proved
    return None


def _wider(table: Table, variable: Variable) -> Iterator[Mapping[str, Table]]:
    """Runs of claims that each ask less of a variable than the one before, by the words for what they ask."""
    types = [written_type(variable, kind) for kind in _WIDER.get(variable.kind, ())]
    yield (run := {wider: {**table, "let": {**table["let"], variable.name: wider}} for wider in types})
    for half in (each.format(variable.name, *variable.sizes) for each in _HALVES.get(variable.kind, ())):
        yield {f"{types[0]} with {half}": with_list(run[types[0]], "assume", [half, *texts(table, "assume")])}


def surplus(trials: Trials) -> Iterator[Unneeded]:
    """What the claim does not need, growing: the last answer is one proved claim that lacks it all."""
    claim, table, named = trials.claim, bare(trials.claim), list[str]()

    def answer(proved: Proved) -> Unneeded:
        return Unneeded(tuple(named), proved.claim.table, proved.proof, proved.admissible_point)

    whole = [(formula.source.text, _parts(formula)) for formula in formulas.assumptions(claim)]
    dropped: set[tuple[int, int]] = set()
    for place in ((k, j) for k, (_, parts) in enumerate(whole) for j in range(len(parts))):
        left = []
        for k, (text, parts) in enumerate(whole):
            kept = [part for j, part in enumerate(parts) if (k, j) not in {place, *dropped}]
            left += [text] if kept == parts else kept
        if found := _widest(trials, [with_list(table, "assume", left)]):
            dropped.add(place)
            named.append(whole[place[0]][1][place[1]])
            table = found[1].claim.table
            yield answer(found[1])
    for variable in used(claim):
        for run in _wider(table, variable):
            if found := _widest(trials, list(run.values())):
                kind, enough = written_type(variable, variable.kind), list(run)[found[0]]
                named.append(f"{variable.name} being {kind} ({enough} is enough)")
                table = found[1].claim.table
                yield answer(found[1])
                break
