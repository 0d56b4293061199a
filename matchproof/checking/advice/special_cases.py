"""After a failed proof: the special cases that can be proved, from those that say most to those that say least."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import count

from matchproof.checking.advice import hypotheses, triviality
from matchproof.checking.advice.formulas import bare, with_list
from matchproof.checking.advice.hypotheses import is_square, used
from matchproof.checking.advice.trials import Trials
from matchproof.checking.goals.obstacle import SIDE_CONDITION, STATEMENT
from matchproof.checking.verdict import Goal, SpecialCase
from matchproof.numerics.exact.point import Point, Status, outcome
from matchproof.numerics.exact.scope import Meter
from matchproof.theory.language.claim import Claim, Table, texts
from matchproof.theory.language.printer import read_in
from matchproof.theory.language.spelling import canonical, renamed
from matchproof.theory.tree import SYMMETRIC_TYPES, Variable

# For each type that a square matrix can be narrowed to: the types that it narrows, its name, and its condition.
_DEFINITE = {
    "symmetric": (("matrix",), "symmetric", "{0} == {0}.T"),
    "psd": (("matrix", "symmetric"), "positive semidefinite", "is_psd({})"),
    "pd": (("matrix", "symmetric", "psd"), "positive definite", "is_pd({})"),
}
_DIAGONAL_SIGNS = {"psd": ">=", "pd": ">"}


@dataclass(frozen=True)
class Case:
    """`condition` says, in the names of the whole claim, which points the case keeps."""

    words: str
    condition: str
    table: Table
    new_names: tuple[str, ...] = ()


def _are(variables: list[Variable]) -> str:
    *others, last = (variable.name for variable in variables)
    return f"{', '.join(others)} and {last} are" if others else f"{last} is"


def _defining(claim: Claim, values: Mapping[str, str], let: Mapping[str, str] | None = None) -> Table:
    """The claim with some variables turned into abbreviations."""
    table = bare(claim)
    kept = {name: kind for name, kind in table["let"].items() if name not in values}
    changed = {**table, "let": {**kept, **(let or {})}, "define": {**values, **table.get("define", {})}}
    return with_list(changed, "assume", texts(table, "assume"))


def _at_size(claim: Claim, names: tuple[str, ...], size: int) -> Case:
    new = dict.fromkeys(map(canonical, names), str(size))

    def moved(item: object) -> object:
        if isinstance(item, Mapping):
            return {key: moved(part) for key, part in item.items()}
        return [*map(moved, item)] if isinstance(item, list) else renamed(item, new) if isinstance(item, str) else item

    table = {key: moved(item) for key, item in bare(claim).items()}
    return Case(" = ".join((*names, str(size))), " == ".join((*names, str(size))), table)


def _definite(claim: Claim) -> Iterator[Case]:
    for kind, (wider, name, condition) in _DEFINITE.items():
        if group := [v for v in used(claim) if is_square(v) and v.kind in wider]:
            kept = " and ".join(condition.format(v.name) for v in group)
            yield Case(f"{_are(group)} {name}", kept, hypotheses.retyped(claim, group, kind).table)


def _commuting(claim: Claim) -> Iterator[Case]:
    """Matrices that commute, and then diagonal ones."""
    if conditions := hypotheses.commuting(claim):
        yield Case(" and ".join(conditions), " and ".join(conditions), hypotheses.assuming(claim, *conditions).table)
    if group := [v for v in used(claim) if is_square(v) and v.kind in ("matrix", *SYMMETRIC_TYPES)]:
        text = repr(claim.table)
        entries = {v: next(n for k in count() if (n := f"{v.name}_diag{k or ''}") not in text) for v in group}
        let = {name: f"vector({v.shape[0]})" for v, name in entries.items()}
        table = _defining(claim, {v.name: f"diag({name})" for v, name in entries.items()}, let)
        signs = (
            f"forall(i, {v.shape[0]}, {name}[i] {_DIAGONAL_SIGNS[v.kind]} 0)"
            for v, name in entries.items()
            if v.kind in _DIAGONAL_SIGNS
        )
        kept = " and ".join(f"{v.name} == diag(diagonal({v.name}))" for v in group)
        table = with_list(table, "assume", [*signs, *texts(table, "assume")])
        yield Case(f"{_are(group)} diagonal", kept, table, tuple(let))


def _values(variable: Variable) -> list[str]:
    """The plainest values that its type allows."""
    rows, columns = variable.shape
    zero = "0" if not variable.sizes else f"zeros({', '.join(map(str, variable.shape[: variable.axes]))})"
    if variable.kind == "simplex":
        return [f"ones({rows})/({rows})" if not str(rows).isalnum() else f"ones({rows})/{rows}"]
    identity = [f"eye({rows})"] * (variable.axes == 2 and rows == columns) + ["1"] * (variable.kind == "positive")
    return identity + [zero] * (variable.kind in ("real", "vector", "matrix", "symmetric", "psd"))


def _fixed(claim: Claim) -> Iterator[Case]:
    variables = [v for v in used(claim) if v.name in claim.show.free]
    for v in sorted(variables, key=lambda v: -v.axes) if len(variables) > 1 else ():
        for value in _values(v):
            yield Case(f"{v.name} = {value}", f"{v.name} == {value}", _defining(claim, {v.name: value}))


def _runs(claim: Claim) -> Iterator[list[Case]]:
    """Runs of cases, of which the first that is proved is enough."""
    sizes = claim.sizes
    if not claim.is_about_matrices:
        # One step or one copy, in any dimension, says most. Sizes that only count come last in a claim.
        yield [_at_size(claim, (name,), 1) for name in reversed(sizes)] + [_at_size(claim, sizes, 1)] * (len(sizes) > 1)
        yield [_at_size(claim, sizes[-1:], 2)] * bool(sizes)
        yield list(_fixed(claim))
        return
    yield [_at_size(claim, sizes, 1)] * bool(sizes)
    yield list(_definite(claim))
    yield list(_commuting(claim))
    yield [_at_size(claim, sizes, 2)] * bool(sizes)
    yield [_at_size(claim, (name,), 1) for name in sizes] * (len(sizes) > 1)
    yield list(_fixed(claim))


def _proved(case: Case, trials: Trials, points: list[Point]) -> SpecialCase | None:
    """The case with its proof, unless it is the whole claim, has no points, or compares 0 with 0."""
    if (candidate := trials.parsed(case.table, *case.new_names)) is None:
        return None
    if case.condition:
        kept = read_in(trials.claim, case.condition)
        if not any(outcome((), kept, point, Meter()).status is Status.FAILS for point in points):
            return None
    if not (own := trials.glimpsed(candidate)) or triviality.is_about_zero(candidate, own):
        return None
    if triviality.is_circular(candidate) and not case.words.endswith(" = 1"):
        return None
    proved = trials.proved(candidate, own[0])
    return SpecialCase(case.words, proved.claim.table, proved.proof, proved.admissible_point) if proved else None


def proved_cases(trials: Trials, goals: tuple[Goal, ...], points: list[Point]) -> Iterator[SpecialCase]:
    """`points` meet the claim's assumptions. If a side condition stayed open, the first case is that it holds."""
    claim = trials.claim
    unshown = (goal for goal in goals if goal.status != "shown" and not goal.only_defined)
    if sides := [goal.text for goal in unshown if goal.place.startswith(f"{SIDE_CONDITION} of {STATEMENT}")]:
        case = Case(" and ".join(sides), "", hypotheses.assuming(claim, *sides).table)
        yield from filter(None, [_proved(case, trials, points)])
    for run in _runs(claim):
        if found := next(filter(None, (_proved(case, trials, points) for case in run)), None):
            yield found
