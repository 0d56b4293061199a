"""Sets z3's encoding, and the evaluator of large sizes, against the plain exact evaluator."""

import z3

from matchproof.numerics.exact import compact
from matchproof.numerics.exact.elementary import ball
from matchproof.numerics.exact.field import Undefined
from matchproof.numerics.exact.point import exactly
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search.simple_points import PointFamily
from matchproof.numerics.search.written import written_out


def satisfies(point, encoded):
    for case in encoded:
        solver = z3.Solver()
        declared = "".join(f"(declare-const x{k} Real)" for k in range(case.unknowns))
        formula = case.formula if isinstance(case.formula, str) else str(case.formula).lower()
        pins = [
            (z3.Real(name), z3.RealVal(str(x)))
            for key, names in case.entries.items()
            for name, x in zip(names.flat, point.values[key].flat, strict=True)
        ]
        solver.add(z3.substitute(z3.And(z3.parse_smt2_string(f"{declared}(assert {formula})")), *pins))
        if solver.check() == z3.sat:
            return True
    return False


def pairs(parsed, count):
    """Simple points just past the window, each with the same point in full."""
    points = (next(PointFamily(parsed, seed, [], Meter()).points(9 + seed % 2), None) for seed in range(500))
    usable = (p for p in points if p and max(p.sizes.values()) <= 11 and p.is_sound(parsed))
    return [(p, written_out(parsed, p)) for p, _ in zip(usable, range(count), strict=False)]


def _digits(point, node):
    def text(x):
        # An entry of an enclosed root that is 0 is a small ball around it.
        return "0" if x.contains(0) and x.rad() < 1e-30 else x.str(25, radius=False)

    try:
        return exactly(point, Meter(), lambda at: [[text(ball(x)) for x in row] for row in at.value(node)])
    except Undefined:
        return None


def agree_at_large_sizes(parsed, count):
    """At how many large points the left side is defined. At each it must be as at the same point in full."""
    node, defined = parsed.show.args[0], 0
    for large, whole in pairs(parsed, count):
        held, expected = _digits(large, node), _digits(whole, node)
        extent = large.extent(node.dims)
        if held and large.held(node.dims) != extent:
            held = compact.first(compact.written(held, extent), *extent)
        assert held == expected, large.as_json(parsed)
        defined += held is not None
    return defined
