"""Cuts a condition into goals that together say the same."""

from dataclasses import dataclass, replace

from matchproof.checking.goals.side_conditions import unbound
from matchproof.checking.verdict import Goal, GoalStatus
from matchproof.theory.language.printer import Printer, is_chain
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr, number

_HALVES = {"==": ("<=", ">="), "<": ("<=", "!="), ">": (">=", "!=")}


@dataclass(frozen=True)
class Piece:
    """A condition, and the words that place it in the whole, outermost first."""

    node: Expr
    places: tuple[str, ...] = ()

    def inner(self, node: Expr, place: str) -> "Piece":
        return Piece(node, (*self.places, place))

    def as_goal(self, printer: Printer, status: GoalStatus) -> Goal:
        node, premises = self.node, []
        while node.op == "implies":
            premise, node = node.args
            premises.append(printer.text(premise))
        return Goal(status, printer.text(node), tuple(premises), ", ".join(self.places))


def conjuncts(whole: Piece) -> list[Piece]:
    """The parts that the prover takes one after another."""
    node = whole.node
    if node.op == "and":
        noun = "link" if is_chain(node) else "part"
        parts = [whole.inner(arg, f"{noun} {k} of {len(node.args)}") for k, arg in enumerate(node.args, 1)]
    elif node.op == "iff":
        directions = {"the iff from left to right": node.args, "the iff from right to left": node.args[::-1]}
        parts = [whole.inner(Expr("implies", pair), words) for words, pair in directions.items()]
    elif node.op == "forall" and node.value.kind == "index" and node.value.name not in node.args[0].free:
        parts = [replace(whole, node=node.args[0])]
    else:
        return [whole]
    return [piece for part in parts for piece in conjuncts(part)]


def leaves(whole: Piece, *, halving: bool = False) -> list[Piece]:
    """The conjuncts, also of what is implied or quantified. `halving` also cuts ==, <, > and is_pd in two."""
    found = []
    for piece in conjuncts(whole):
        node = piece.node
        if node.op in ("implies", "forall", "every"):
            k = int(node.op == "implies")
            for leaf in leaves(replace(piece, node=node.args[k]), halving=halving):
                is_unbound = node.op == "forall" and node.value.name not in leaf.node.free
                wrapped = Expr(node.op, (*node.args[:k], leaf.node, *node.args[k + 1 :]), None, node.value)
                found.append(leaf if is_unbound else replace(leaf, node=unbound(wrapped)))
        elif halving and node.op in _HALVES and node.args[0].shape == SCALAR and not node.sugar:
            found += [piece.inner(Expr(half, node.args), f"one half of {node.op}") for half in _HALVES[node.op]]
        elif halving and node.op == "is_pd":
            is_regular = Expr("!=", (Expr("det", node.args, SCALAR), number(0)))
            found += [piece.inner(half, "one half of is_pd") for half in (Expr("is_psd", node.args), is_regular)]
        else:
            found.append(piece)
    return found
