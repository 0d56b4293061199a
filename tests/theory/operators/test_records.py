"""Every field of every operator's record, against another. A new record is tested with no change here."""

import random
import tomllib
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import islice, product

import numpy as np
import pytest
from building import claim, searched
from comparisons import agree_at_large_sizes, satisfies
from term_values import ask, judged, name_of, tree

from matchproof.numerics.descent.evaluator import Clock, Floats
from matchproof.numerics.exact.draws import Palette, exact
from matchproof.numerics.exact.field import Undecided, Undefined, doubles
from matchproof.numerics.exact.point import Point, Status, exactly, judge
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.rounding.error_bound import BeyondFloats, Rounding
from matchproof.numerics.solver.encoding import cases
from matchproof.reports import typeset
from matchproof.reports.formats.mathml import typst_math
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.terms import Refusal
from matchproof.theory.language.spelling import ExpressionError
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.degrees import degree_in
from matchproof.theory.operators.record import everywhere
from matchproof.theory.operators.sugar import SUGAR

TYPES = {"A": "matrix(m, m)", "B": "matrix(m, n)", "C": "matrix(n, m)", "u": "vector(m)", "x": "real"}
# Each has a twin of its type, such as A2, along which it is moved.
LET = {name + twin: kind for name, kind in TYPES.items() for twin in ("", "2", "3")} | {"i": "index(m)", "t": "real"}
LITERALS = ("2", "(-1)", "(1/2)", "i", "0")
RECORDS = OPERATORS | SUGAR
ENTRIES, POINTS = [Fraction(k, 2) for k in (-2, -1, 0, 1, 2, 3, 4, 6)], 12

each_operator = pytest.mark.parametrize("name", OPERATORS)


def printed(name, args, spelling=None):
    """An operator on these arguments, as a claim file has it."""
    forms = {"neg": "(-{})", "T": "{}.T", "entry": "{}[{}]" if len(args) == 2 else "{}[{}, {}]"}
    if name in forms:
        return forms[name].format(*args)
    if not name.isidentifier():
        return f"({f' {name} '.join(args)})"
    return (spelling or RECORDS[name].spellings[0]) + f"({', '.join(args)})" * bool(args)


def source_of(node):
    node = node.written
    if node.op in RECORDS:
        return printed(node.op, [source_of(arg) for arg in node.args])
    return node.value.name if node.op == "var" else str(node.value)


def node_of(text):
    """The tree of a term or of a condition."""
    try:
        return claim(text, LET).show
    except ExpressionError:
        return claim(f"{text} == {text}", LET).show.args[0]


def parsed(text):
    """A claim whose left side is the text. It has only the variables that it names."""
    free = node_of(text).free
    let = {name: kind for name, kind in LET.items() if name in free}
    return claim(f"{text} == {text}", let)


@cache
def instances(name):
    """Arguments that the shape rule accepts, no variable twice: up to eight choices, evenly spread."""
    found = []
    for count in islice(RECORDS[name].arity, 2):
        for stems in product(*[TYPES, (*TYPES, *LITERALS), (*TYPES, *LITERALS)][:count]):
            args = [stem + ("", "2", "3")[k] * (stem in TYPES) for k, stem in enumerate(stems)]
            if "i" in args and name != "entry":
                continue
            with suppress(ExpressionError):
                # Another record may share the spelling, and a vector makes an entrywise call a sum.
                if (node := node_of(printed(name, args))).written.op == name and (name in SUGAR or not node.sugar):
                    found.append(args)
    assert found, "the test has no arguments of the shapes that this operator takes"
    return found[:: -(-len(found) // 8)]


def points(of, sizes=(1, 2, 2, 3)):
    """Small integers and halves, so that singular matrices, zeros and ties all occur. Every other A is semidefinite."""
    rng = random.Random(0)
    for k in range(POINTS):
        point = Point({size: rng.choice(sizes) for size in of.sizes}, {})
        for v in of.variables:
            rows, columns = point.dims(v)
            entries = [rng.choices(ENTRIES, k=columns) for _ in range(rows)]
            is_index = v.kind == "index"
            point.values[v.name] = Palette(rng.randrange).draw("index", rows, 1) if is_index else exact(entries)
            if v.name == "A" and k % 2:
                point.values["A"] = point.values["A"] @ point.values["A"].T
        yield point


def exact_value(point, node):
    """As floats, or None where it is undefined."""
    try:
        return exactly(point, Meter(), lambda at: doubles(at.value(node)))
    except Undefined:
        return None


def float_value(point, node):
    values = {name: value.astype(float)[None] for name, value in point.values.items()}
    with np.errstate(all="ignore"):
        found = Floats(point.sizes, {}, Clock(1e9)).binding(values).value(node)
    return found.reshape(found.shape[-2:])


def in_the_kernel(of, point):
    """The claim's meaning, and the point with the names that the kernel's variables have."""
    meaning = Meaning.of(of.variables)
    return meaning, Point(point.sizes, {name_of(meaning.values[name].atoms[0]): x for name, x in point.values.items()})


def is_defined_for_the_kernel(of, point, node):
    meaning, renamed = in_the_kernel(of, point)
    return judged(rules.Theorem(meaning.defined(node), frozenset(), "", ()), renamed)


def kernel_value(of, point, node):
    meaning, renamed = in_the_kernel(of, point)
    return ask(renamed, lambda at: doubles(at.value(tree(meaning(node)))))


def evaluated(name, text=printed):
    """For each instance and point: the claim, the node, the point and the exact value."""
    for args in instances(name):
        of = parsed(text(name, args))
        for point in points(of):
            yield of, of.show.args[0], point, exact_value(point, of.show.args[0])


@each_operator
def test_the_float_value_is_the_exact_one_to_within_the_rounding_bound(name):
    record, compared = OPERATORS[name], 0
    for _, node, point, value in evaluated(name):
        assert value is None or value.shape == point.extent(node.dims)
        if record.floats is None:
            with pytest.raises(Undecided):
                float_value(point, node)
        elif value is None:
            assert not (abs(float_value(point, node)) < 1e12).all(), point
        else:
            assert np.allclose(float_value(point, node), value, rtol=1e-9, atol=1e-9), point
            with suppress(BeyondFloats):
                bound = exactly(point, Meter(), lambda at, node=node: Rounding(at, 53, 1024).bound(node))
                assert np.linalg.norm(value) <= bound.size * (1 + 1e-12)
                assert np.linalg.norm(float_value(point, node) - value) <= 10 * bound.error
                compared += 1
    assert compared >= 5 or not (record.floats and record.rounding)


@each_operator
def test_the_kernel_has_the_same_value_wherever_it_takes_it_for_defined(name):
    compared = 0
    for of, node, point, value in evaluated(name):
        if is_defined_for_the_kernel(of, point, node):
            assert value is not None and np.allclose(kernel_value(of, point, node), value, rtol=1e-12), point
            compared += 1
        else:
            # Only a power asks for more than it needs: a positive base, unless the exponent is a literal.
            assert value is None or name == "**", point
    assert compared >= 5


def moved(name, args):
    twins = [f"({arg} + t*{arg[0]}3)" if arg[0] in TYPES else arg for arg in args]
    return f"diff({printed(name, twins)}, t)"


@each_operator
def test_the_derivative_is_the_limit_of_differences(name):
    if OPERATORS[name].smooth is None and name not in ("/", "**"):
        of = parsed(moved(name, instances(name)[0]))
        with pytest.raises(Refusal, match="does not differentiate"):
            Meaning.of(of.variables).defined(of.show)
        return
    compared = 0
    for args in instances(name):
        of = parsed(moved(name, args))
        node = of.show.args[0]
        for point in points(of, (1, 2)):
            with suppress(Undecided):
                if is_defined_for_the_kernel(of, point, node):
                    slope = exact_value(point, node)
                    assert slope is not None and np.allclose(kernel_value(of, point, node), slope, rtol=1e-12), point
                    compared += 1
    assert compared >= 3


@pytest.mark.parametrize("name", RECORDS)
def test_it_is_printed_and_parsed_back_in_each_spelling(name):
    for spelling in getattr(RECORDS[name], "spellings", ()) or (None,):
        for args in instances(name):
            node = node_of(printed(name, args, spelling))
            again = node_of(source_of(node))
            assert node.written.op == name
            assert [(n.op, n.shape, n.value) for n in again.walk()] == [(n.op, n.shape, n.value) for n in node.walk()]
            assert typeset.latex(again) == typeset.latex(node) and typst_math(typeset.latex(node))


def test_no_two_operators_are_typeset_alike():
    seen = {}
    for name in OPERATORS.keys() - {"*"}:
        for args in instances(name):
            assert seen.setdefault(typeset.latex(parsed(printed(name, args)).show.args[0]), name) == name


@each_operator
def test_its_degree_is_that_of_its_values_along_a_line(name):
    """A polynomial of degree k has no difference of order k + 1. The kernel's normal forms rest on linearity."""
    record = OPERATORS[name]
    assert record.linearity is None or record.domain is everywhere
    for args in instances(name):
        moving = [arg for arg in args if arg[0] in TYPES]
        for chosen in [moving] if record.linearity == "linear" else [[arg] for arg in moving]:
            line = [f"(t*{arg} + {arg[0]}3)" if arg in chosen else arg for arg in args]
            of = parsed(printed(name, line))
            node = of.show.args[0]
            degree = degree_in(node, frozenset("t"))
            for point in islice(points(of, (2,)), 3 * (degree < 9)):
                values = [exact_value(point.updated("t", exact([[t]])), node) for t in range(int(degree) + 2)]
                assert any(v is None for v in values) or np.allclose(np.diff(values, int(degree) + 1, axis=0), 0)
                if record.linearity == "multilinear" or (record.linearity and moving == args):
                    zeros = {each: 0 * point.values[each] for arg in chosen for each in (arg, f"{arg[0]}3")}
                    assert not exact_value(Point(point.sizes, point.values | zeros), node).any()


@each_operator
def test_it_is_right_at_large_sizes_or_undecided_there(name):
    for args in instances(name):
        of = parsed(printed(name, args))
        if of.sizes and OPERATORS[name].at_large_sizes:
            assert agree_at_large_sizes(of, 6) or "0" in args
        elif of.sizes and not of.compound_sizes:
            with pytest.raises(Undecided):
                agree_at_large_sizes(of, 1)


@each_operator
def test_z3_gets_its_meaning_or_nothing(name):
    compared = 0
    # The encoding has one case for each position of an index, which a point does not pick out.
    for args in (args for args in instances(name) if "i" not in args):
        text = printed(name, args)
        of = parsed(text)
        of = claim(f"norm({text})^2 < 2" if of.show.args[0].dims != (1, 1) else f"{text} < 1", of.table["let"])
        for point in islice(points(of, (1, 2)), 4):
            with suppress(Undecided):
                encoded = {goal: list(cases(of, point.sizes, goal, Meter())) for goal in ("false", "undefined")}
                assert satisfies(point, encoded["false"]) == (judge(of, point).status is Status.FAILS)
                assert satisfies(point, encoded["undefined"]) == (judge(of, point).status is Status.UNDEFINED)
                compared += 1
    assert bool(compared) == OPERATORS[name].is_algebraic


@each_operator
def test_a_rotation_commutes_with_it_unless_it_reads_coordinates(name):
    turn = exact([[3, -4], [4, 3]]) * Fraction(1, 5)
    turns, commutes = {"m": turn, "n": turn @ turn, 1: exact([[1]])}, []
    for args in instances(name):
        of = parsed(printed(name, args))
        node = of.show.args[0]
        for point in islice(points(of, (2,)), 3):
            values = {v.name: turns[v.shape[0]] @ point.values[v.name] @ turns[v.shape[1]].T for v in of.variables}
            values |= {v.name: point.values[v.name] for v in of.variables if v.kind == "index"}
            before, after = exact_value(point, node), exact_value(Point(point.sizes, values), node)
            if before is not None and set(node.dims) <= turns.keys():
                left, right = (turns[size].astype(float) for size in node.dims)
                commutes.append(np.allclose(after, left @ before @ right.T))
            elif before is not None:
                # No rotation of a sum or a product of sizes goes with those of its parts.
                commutes.append(False)
    assert commutes and all(commutes) != OPERATORS[name].hints.reads_coordinates


@each_operator
def test_its_facts_speak_of_it_and_hold_on_exact_instances(name):
    record = OPERATORS[name]
    names = tomllib.loads(record.facts).keys()
    assert names or record.term or name in ("/", "**"), "the kernel would know nothing of this atom"
    for fact in map(rules.facts().get, names):
        found = searched(fact, 5_000)
        assert (found.false_at, found.undefined_at) == (None, None)
        assert found.counts[Status.HOLDS] >= (3 if fact.variables or fact.sizes else 1)
        assert any(node.op == name for node in fact.show.walk())
