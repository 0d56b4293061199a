"""What a tactic is: the goals that it fits, its cost, and a function from a goal to a theorem."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Flag, IntEnum, auto
from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.search.context import Context
from matchproof.theory.sizes import SCALAR


class Form(Flag):
    """The outermost form of a goal. Each goal has one, and a tactic fits any union of them."""

    AND = auto()
    OR = auto()
    FALSE = auto()
    FORALL = auto()
    EVENTUALLY = auto()
    CONVERGES = auto()
    OTHER = auto()
    SCALAR_EQUATION = auto()
    MATRIX_EQUATION = auto()
    SCALAR_INEQUALITY = auto()
    MATRIX_INEQUALITY = auto()
    EXISTS = auto()
    INVERTIBLE = auto()
    NONZERO = auto()
    NOT_AND_OR = auto()
    NOT_SCALAR_INEQUALITY = auto()
    NOT_MATRIX_RELATION = auto()
    NOT_OTHER = auto()

    EQUATION = SCALAR_EQUATION | MATRIX_EQUATION
    INEQUALITY = SCALAR_INEQUALITY | MATRIX_INEQUALITY
    RELATION = EQUATION | INEQUALITY
    NEGATION = EXISTS | INVERTIBLE | NONZERO | NOT_AND_OR | NOT_SCALAR_INEQUALITY | NOT_MATRIX_RELATION | NOT_OTHER
    ANY = AND | OR | FALSE | FORALL | EVENTUALLY | CONVERGES | OTHER | RELATION | NEGATION


_FORMS = {
    "and": Form.AND,
    "or": Form.OR,
    "forall": Form.FORALL,
    "eventually": Form.EVENTUALLY,
    "converges": Form.CONVERGES,
}


def form_of(p: Atom) -> Form:
    if p.op == "zero":
        return Form.SCALAR_EQUATION if p.args[0].shape == SCALAR else Form.MATRIX_EQUATION
    if p.op in ("psd", "pd"):
        return Form.SCALAR_INEQUALITY if p.args[0].shape == SCALAR else Form.MATRIX_INEQUALITY
    if p.op != "not":
        return Form.FALSE if p is f.FALSE else _FORMS.get(p.op, Form.OTHER)
    match form_of(p.args[0]):
        case Form.SCALAR_EQUATION:
            atom = p.args[0].args[0].lone_atom
            return Form.INVERTIBLE if atom and atom.op == "det" else Form.NONZERO
        case Form.SCALAR_INEQUALITY:
            return Form.NOT_SCALAR_INEQUALITY
        case Form.MATRIX_EQUATION | Form.MATRIX_INEQUALITY:
            return Form.NOT_MATRIX_RELATION
        case Form.AND | Form.OR | Form.FALSE:
            return Form.NOT_AND_OR
    return Form.EXISTS if p.args[0].op == "forall" else Form.NOT_OTHER


class Cost(IntEnum):
    """Cheaper tactics are tried first, and each only if the goal's effort pays for it."""

    FREE = 0  # Any effort: takes the goal apart, or reads it off.
    LINEAR = 1  # Effort 1: rewrites, or solves a linear programme.
    NONLINEAR = 2  # Effort 2: factors, or proves several sub-goals.
    THOROUGH = 3  # Effort 2 in a thorough context, nested only a few deep: semidefinite programmes and the like.
    CASES = 4  # Effort 3, and one more for each level of nesting: splits the goal into cases.


@dataclass(frozen=True)
class Goal:
    proposition: Atom
    effort: int

    @property
    def poly(self) -> Poly:
        """M, where the goal is M = 0, M ⪰ 0, M ≻ 0 or the negation of one of these."""
        return (self.proposition.args[0] if self.proposition.op == "not" else self.proposition).args[0]

    @property
    def strict(self) -> bool:
        return self.proposition.op == "pd"

    def about(self, poly: Poly) -> Atom:
        """The goal's relation, stated of another polynomial."""
        return f.build(self.proposition.op, [poly])


Prove = Callable[[Context, Goal], Theorem | None]
Condition = Callable[[Context, Goal], object]


@dataclass(frozen=True, eq=False)
class Tactic:
    """`prove` gives a theorem from which the goal follows by logic alone, or None. What it learns stays known.

    It is tried on a goal whose form it `fits`, `when` that says so. With `half_fuel` it may burn only half of what is
    left. One that `decides` turns the goal into an equivalent one, so that where it applies no costlier one is tried.
    The tests check that the `example` is proved with its help. In it a, b, c, x, y, z are real, u, v, w are
    vectors, A, B, C are square, P, Q are definite and S, T semidefinite, all of size n.
    """

    name: str
    fits: Form
    cost: Cost
    prove: Prove
    example: str
    when: Condition | None = None
    half_fuel: bool = False
    decides: bool = False


def tactic(
    fits: Form,
    cost: Cost,
    example: str,
    *,
    when: Condition | None = None,
    half_fuel: bool = False,
    decides: bool = False,
) -> Callable[[Prove], Tactic]:
    """A decorator that makes a tactic of a function, named after it."""
    return lambda prove: Tactic(prove.__name__, fits, cost, prove, example, when, half_fuel, decides)


def mentions(*ops: str, but_not: str = "") -> Condition:
    """The condition that one of these operators is a factor of a term of the goal, `but_not` another."""
    return lambda _, goal: (found := {atom.op for atom in goal.poly.atoms}).intersection(ops) and but_not not in found


def first_of(attempts: Iterable[Theorem | None]) -> Theorem | None:
    return next(filter(None, attempts), None)


def first_proof(context: Context, goal: Goal, tactics: Iterable[Tactic]) -> Theorem | None:
    """The theorem of the first tactic that applies and succeeds. Each must fit the goal's form."""
    for each in tactics:
        if each.when is None or each.when(context, goal):
            attempt = partial(each.prove, context, goal)
            if found := context.fuel.try_with_half(attempt) if each.half_fuel else attempt():
                return found
    return None
