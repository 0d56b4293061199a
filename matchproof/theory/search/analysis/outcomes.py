"""Proves `prob(p) == 1` as p itself would be proved: from its squares as written, and the lemmas in `use`."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import expectation
from matchproof.theory.search.analysis import uses
from matchproof.theory.search.analysis.probability.evaluation import means_for
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.search.instances import Usable
from matchproof.theory.tree import Expr


def condition(node: Expr) -> Expr | None:
    """p, if the statement is `prob(p) == 1`."""
    is_mean = node.op == "==" and node.args[0].op == "E" and node.args[1].constant == 1
    return node.args[0].args[0].args[0] if is_mean and node.args[0].args[0].op == "indicator" else None


def pointwise(statements: Sequence[Expr], inner: Meaning) -> list[Expr]:
    """The conditions that these statements say are sure, if their random variables have values."""
    return [p for p in map(condition, statements) if p and p.free <= inner.values.keys()]


def proved(
    setting: Setting,
    statements: Sequence[Expr],
    meaning: Meaning,
    lemmas: Sequence[Usable],
    note: Callable[[Meaning, Expr], None],
) -> Theorem | None:
    """The first statement, if its condition holds at arbitrary values of the random variables.

    The other statements suggest terms for the lemmas, and `note` records the squares in the condition.
    """
    means, space, values = means_for(setting, meaning(statements[0])), dict[Atom, Poly](), dict(meaning.values)
    for law in statements[0].args[0].args[1:]:
        space[x := means.draw(meaning(law), frozenset(space))] = meaning(law)
        values[law.value.name] = x.poly
    outcome, inner = means.outcome(tuple(space.items())), replace(meaning, values=values, memo={})
    conditions = pointwise(statements, inner)
    note(inner, conditions[0])
    if lemmas:
        uses.learn(outcome.setting, lemmas, conditions, inner)
    found = outcome.setting.prove(inner(conditions[0]), Effort.ROUTINE)
    return found and expectation.surely(outcome.space, found, outcome.sure)
