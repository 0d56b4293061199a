"""Applies the facts in an operator's record, by matching their calls of it against the atoms in sight."""

import tomllib
from collections.abc import Collection, Sequence
from functools import cache, partial
from itertools import combinations, product

from matchproof.theory.kernel.functions import opaque
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.rules import fact, facts
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.operators import OPERATORS
from matchproof.theory.search import equality
from matchproof.theory.search.context import Context
from matchproof.theory.sizes import Size
from matchproof.theory.tree import Expr

# Facts bring new atoms, to which facts apply in turn.
ROUNDS, MAX_ATOMS = 2, 8


def learn(context: Context, goal: Poly, ops: Collection[str]) -> None:
    """Learns the facts of these operators, for their atoms in the goal and in what bears on it."""
    for _ in range(ROUNDS):
        if not (atoms := context.related_atoms(goal, *ops)[:MAX_ATOMS]):
            return
        for op in dict.fromkeys(atom.op for atom in atoms):
            for name, calls in _triggers(op):
                for chosen in product((atom for atom in atoms if atom.op == op), repeat=len(calls)):
                    if context.first_time(calls, chosen):
                        _learn_instance(context, name, calls, chosen)
        context.learn_pending()
        _learn_reduced_arguments(context, context.related_atoms(goal, *ops)[: MAX_ATOMS**2])


def _learn_reduced_arguments(context: Context, atoms: list[Atom]) -> None:
    """Learns that each atom keeps its value when the known equations reduce one of its arguments."""
    for atom in atoms:
        args = list(atom.args)
        for k, arg in enumerate(atom.args):
            reduced = context.normal(arg)
            if reduced != arg and (equal := equality.by_rewriting(context, arg - reduced)):
                context.learn(inference.equal_values(partial(_with_argument, atom.op, args, k), equal, arg))
                args[k] = reduced


def _with_argument(op: str, args: list[Poly], k: int, value: Poly) -> Poly:
    return opaque(op, *args[:k], value, *args[k + 1 :])


def _fixed_by(call: Expr) -> set[str]:
    """The variables and sizes that get their values when the call is matched."""
    sizes = {n for arg in call.args for n in arg.dims if isinstance(n, str)}
    return sizes | {arg.value.name for arg in call.args if arg.op == "var"}


@cache
def _triggers(op: str) -> list[tuple[str, tuple[Expr, ...]]]:
    """Each fact of the operator, with each smallest choice of its calls that fixes all its variables and sizes."""
    found = []
    for name in tomllib.loads(OPERATORS[op].facts):
        claim = facts()[name]
        calls = [node for node in claim.show.walk() if node.op == op]
        wanted = {*claim.sizes, *(variable.name for variable in claim.variables)}
        for count in range(1, len(calls) + 1):
            if enough := [c for c in combinations(calls, count) if wanted <= set().union(*map(_fixed_by, c))]:
                found += [(name, chosen) for chosen in enough]
                break
    return found


def _learn_instance(context: Context, name: str, calls: Sequence[Expr], atoms: Sequence[Atom]) -> None:
    """Learns the fact with each of these calls taken for its atom, if they match and its premises can be proved."""
    claim, values, sizes = facts()[name], dict[str, Poly](), dict[Size, Size]()
    for call, atom in zip(calls, atoms, strict=True):
        for written, value in zip(call.args, atom.args, strict=True):
            for n, m in zip(written.dims, value.shape, strict=True):
                if (sizes.setdefault(n, m) if isinstance(n, str) else n) != m:
                    return
            if written.op == "var" and values.setdefault(written.value.name, value) != value:
                return
    context.fuel.burn(10)
    premises = [context.prove_cheaply(premise, 1) for premise in map(Meaning(values, sizes), claim.assumptions)]
    if all(premises):
        ordered = [values[variable.name] for variable in claim.variables]
        context.learn(fact(name, ordered, [*filter(None, premises)], [sizes[n] for n in claim.sizes]))
