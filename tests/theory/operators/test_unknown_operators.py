"""No reader of the tree has a default: it knows an operator, or it gives no answer."""

import numpy as np
import pytest
from building import claim, point

from matchproof.errors import InternalError
from matchproof.numerics import sampling
from matchproof.numerics.descent import margins
from matchproof.numerics.descent.evaluator import Clock, Floats
from matchproof.numerics.exact import draws
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Undecided
from matchproof.numerics.exact.rational import RationalField
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.exact.window import Window
from matchproof.numerics.rounding.error_bound import BeyondFloats, Rounding
from matchproof.numerics.solver import encoding
from matchproof.numerics.solver.algebra import Algebra, Unknowns
from matchproof.reports import typeset
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.terms import Refusal
from matchproof.theory.language import shapes
from matchproof.theory.language.vocabulary import FUNCTIONS
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.record import Operator
from matchproof.theory.operators.shapes import ShapeError
from matchproof.theory.sizes import SCALAR
from matchproof.theory.tree import Expr, Variable, number, type_conditions, use

TWO, THREE, X = number(2), number(3), Variable("x", "real")
LAW = Expr("cauchy", (TWO, THREE), SCALAR, X)
TERMS = {
    "leaf": Expr("euler", (), SCALAR),
    "function": Expr("erf", (TWO,), SCALAR),
    "of two": Expr("hypot", (TWO, THREE), SCALAR),
    "the kernel's own": Expr("root", (TWO,), SCALAR),
    "binder": Expr("integral", (TWO,), SCALAR, Variable("i", "index", (2,))),
    "law": Expr("E", (Expr("var", (), SCALAR, X), LAW), SCALAR),
}
CONDITIONS = {
    "relation": Expr("divides", (TWO, THREE)),
    "quantifier": Expr("unique", (Expr("<", (TWO, THREE)),), None, X),
}


def exact(kind=Evaluator):
    return kind(RationalField(), {}, {}, Meter())


def algebra():
    return Algebra(Unknowns(4, []), {}, {}, Meter())


OF_TERMS = {
    "exact": lambda node: exact().value(node),
    "large": lambda node: exact(Window).value(node),
    "floats": lambda node: Floats({}, {}, Clock(1e9)).value(node),
    "z3": lambda node: algebra().value(node),
    "sampling": lambda node: sampling._Sampler(exact(), np.random.default_rng(0)).value(node, {}),
    "rounding": lambda node: Rounding(exact(), 53, 1024).bound(node),
}
OF_CONDITIONS = {
    "exact": lambda node: exact().holds(node),
    "large": lambda node: exact(Window).holds(node),
    "floats": lambda node: margins.Gauge(False).slack(Floats({}, {}, Clock(1e9)), margins.Demand(node, True)),
    "z3": lambda node: encoding._truth(algebra(), node),
}


@pytest.mark.parametrize("reader", OF_TERMS)
@pytest.mark.parametrize("name", TERMS)
def test_an_unknown_term_is_undecided(reader, name):
    with pytest.raises(Undecided):
        OF_TERMS[reader](TERMS[name])


@pytest.mark.parametrize("reader", OF_CONDITIONS)
@pytest.mark.parametrize("name", CONDITIONS)
def test_an_unknown_condition_is_undecided(reader, name):
    with pytest.raises(Undecided):
        OF_CONDITIONS[reader](CONDITIONS[name])


@pytest.mark.parametrize("node", (TERMS | CONDITIONS).values(), ids=list(TERMS | CONDITIONS))
def test_it_is_not_typeset(node):
    with pytest.raises(InternalError, match="cannot be typeset"):
        typeset.Notation.of(claim("0 < 1")).law(LAW) if node.op == "E" else typeset.latex(node)


def test_an_operator_that_only_the_exact_evaluator_has_learnt_is_not_passed_on(monkeypatch):
    record = Operator(name="erf", spellings=(), shape=None, latex=None, exact=lambda at, node, x: x)
    monkeypatch.setitem(OPERATORS, "erf", record)
    assert exact().value(TERMS["function"])[0, 0] == 2
    for reader, refusal in {**dict.fromkeys(("z3", "floats"), Undecided), "rounding": BeyondFloats}.items():
        with pytest.raises(refusal, match="erf"):
            OF_TERMS[reader](TERMS["function"])
    vector = Expr("zeros", shape=("n", 1))
    with pytest.raises(Undecided, match="erf"):
        Window(RationalField(), {"n": 100}, {}, Meter()).value(Expr("erf", (vector,), vector.shape))
    with pytest.raises(Refusal, match="does not differentiate through erf"):
        Meaning.of([X]).defined(Expr("diff", (Expr("erf", (use(X),), SCALAR),), SCALAR, X))


def test_an_unknown_function_or_type_has_no_rule():
    for build in (lambda: shapes.make("erf", TWO), lambda: shapes.make("%", TWO, THREE)):
        with pytest.raises(ShapeError, match="no shape rule"):
            build()
    with pytest.raises(ValueError, match="sphere"):
        type_conditions(Variable("p", "sphere", (2,)))
    with pytest.raises(ValueError, match="sphere"):
        draws.Palette(lambda _: 0).draw("sphere", 2, 2)


RELEASED = "inv pinv trace det rank norm diag is_psd is_pd sqrt exp log abs dot outer covers implies iff min max"


@pytest.mark.parametrize("function", RELEASED.split())
def test_every_released_function_is_known_to_every_reader(function):
    arguments = ["x > 0", "x > 1"] if function in ("implies", "iff") else ["x", "x + 1"]
    call = f"{function}({', '.join(arguments[: FUNCTIONS[function][function][0]])})"
    is_condition = function in ("implies", "iff", "is_psd", "is_pd", "covers")
    parsed = claim(call if is_condition else f"{call} >= 0", {"x": "positive"})
    at, meaning = point(parsed, x=2).evaluator(RationalField(), Meter()), Meaning.of(parsed.variables)
    assert at.holds(parsed.show) and Window(at.field, {}, at.values, Meter()).holds(parsed.show)
    assert meaning(parsed.show).shape is meaning.defined(parsed.show).shape is None
    assert "x" in typeset.latex(parsed.show)
    if not is_condition:
        term = parsed.show.args[0]
        found = Floats({}, {"x": np.full((1, 1), 2.0)}, Clock(1e9)).value(term)
        assert abs(found - float(at.value(term)[0, 0])) <= 10 * Rounding(at, 53, 1024).bound(term).error
