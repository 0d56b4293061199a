"""Random, well-shaped expressions, for testing the kernel against the exact evaluator."""

LET = {
    "A": "psd(d)", "B": "matrix(d, d)", "P": "pd(d)", "C": "matrix(d, k)",
    "u": "vector(d)", "v": "vector(d)", "x": "real", "t": "positive",
}  # fmt: skip
RANDOM = {"n": "normal(u, A)", "g": "normal(x, t)"}

# s is a scalar, v a vector and m a matrix; capitals are the same inside E.
GRAMMAR = {
    "s": (
        ("x", "t", "2", "d", "0", "-1", "dot(u, v)", "u[0]"),
        ("({s} + {s})", "({s} - {s})", "({s}*{s})", "({s}/{s})", "({s})**2", "({s})**-1", "dot({v}, {v})", "trace({m})",
         "max({s}, {s})", "min({s}, {s})", "abs({s})", "({v}.T @ {m} @ {v})", "sum({v}[i]*{v}[i], i, d)", "E({S})",
         "diff({s}, t)", "norm({m})**2", "det({m})", "sum({m}[i, i]*{s}, i, d)", "pinv({s})"),
    ),
    "v": (("u", "v"), ("({m} @ {v})", "({v} + {v})", "({s}*{v})", "E({V})", "pinv({v}).T", "diff({v}, x)")),
    "m": (
        ("A", "B", "P", "eye(d)", "(C @ C.T)"),
        ("({m} @ {m})", "({m} + {m})", "({m} - {m})", "{m}.T", "({s}*{m})", "inv({m})", "pinv({m})", "outer({v}, {v})",
         "diag({v})", "inv(P + t*A)", "E(outer({V}, {V}))", "diff({m}, t)"),
    ),
    "S": (("g", "x", "dot(n, v)", "dot(n, B @ n)"), ("({S}*{S})", "({S} - {s})", "dot({V}, {V})", "E({S})")),
    "V": (("n", "v"), ("({m} @ {V})", "({S}*{V})", "({V} - {V})")),
}  # fmt: skip


def expression(rng, kind, depth):
    leaves, branches = GRAMMAR[kind]
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(leaves)
    text, *holes = rng.choice(branches).split("{")
    return text + "".join(expression(rng, hole[0], depth - 1) + hole[2:] for hole in holes)


def condition(rng, depth):
    def part(kind):
        return expression(rng, kind, depth)

    shared = part("s")
    return rng.choice([
        lambda: f"{part('s')} {rng.choice(['>=', '>', '==', '!='])} {rng.choice(['0', part('s')])}",
        lambda: f"{shared}*{part('s')} {rng.choice(['>=', '>'])} 0",
        lambda: f"{shared}/{shared} == 1",
        lambda: f"is_{rng.choice(['psd', 'pd'])}({part('m')})",
        lambda: f"{part('m')} == {part('m')}",
        lambda: f"{part('v')} == 0",
        lambda: f"covers({part('m')}, {part('m')})",
        lambda: f"limit({part('s')}/t, t, oo) == 0",
        lambda: f"limit(inv({rng.choice(['eye(d)', 'x*eye(d)', 'P'])} + t*{part('m')}) @ {part('v')}, t, oo) == 0",
        lambda: f"forall(i, d, {part('v')}[i] >= 0)",
        lambda: f"forall(u, {part('v')} == 0)",
    ])()  # fmt: skip
