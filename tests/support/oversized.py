"""Claim files and reports that pass a limit, or were made to be slow. The tests and the benchmark share them.

Each case is a function that gives the text, and a pattern for the message: its place, then its cause.
"""

import json
from itertools import combinations

import places
import tomli_w

FULL = 4_990_000
_LET = {"x": "real", "y": "real", "A": "psd(d)"}


def _claim(show="x > 0", **more):
    return lambda: tomli_w.dumps({"big": {"let": _LET, **more, "show": show}})


def _chain(first, step, count, **more):
    """Definitions a0, a1, ..., in which each is `step` of the one before, written $."""
    define = {"a0": first} | {f"a{k + 1}": step.replace("$", f"a{k}") for k in range(count)}
    return _claim(f"a{count} == 0", define=define, **more)


def _filled(piece, start="", end="", size=FULL):
    """The piece over and over, with a count in place of $."""
    count = size // len(piece.replace("$", "0" * 6).encode())
    if "$" not in piece:
        return lambda: start + piece * count + end
    return lambda: start + "".join(piece.replace("$", f"{k:06}") for k in range(count)) + end


def _sum_of(term, count):
    return "+".join(["(" + "+".join([term] * 50) + ")"] * (count // 50))


_SHOW = r":\d+: \[big\] show.*"
_DEFINE = r":\d+: \[big\] define\.a\d+.*"
_LAWS = {"n0": "normal(0, 1)"} | {f"n{k + 1}": f"normal(E(n{k}) + E(n{k}), 1)" for k in range(40)}

EXPRESSIONS = {
    "9**9**9": (_claim("9**9**9 > 0"), _SHOW + "exponent may be at most 1000"),
    "psd(100000)": (_claim(let={"A": "psd(100000)"}), r":\d+: \[big\] let.A column 5: .*from 1 to 64"),
    "eye(10**9)": (_claim("trace(eye(10**9)) > 0"), _SHOW + "from 1 to 64"),
    "1e999999999": (_claim("x < 1e999999999"), _SHOW + "400 digits"),
    "a hexadecimal integer": (lambda: f'[big]\nshow = "a0 > 0"\ndefine.a0 = 0x{"f" * 3900}', _DEFINE + "400 digits"),
    "10,000 brackets, closed": (_claim("(" * 10_000 + "x" + ")" * 10_000 + " > 0"), _SHOW + "20,000 characters"),
    "10,000 brackets, open": (_claim("(" * 10_000 + "x > 0"), _SHOW + "brackets are nested too deeply"),
    "a chain of -": (_claim("-" * 19_000 + "x > 0"), _SHOW + "too deeply"),
    "a chain of not": (_claim("not " * 4_900 + "x > 0"), _SHOW + "too deeply"),
    "a chain of .T": (_claim("A" + ".T" * 9_900 + " == A"), _SHOW + "too deeply"),
    "a chain of +": (_claim("x+" * 9_900 + "x > 0"), _SHOW + "too deeply"),
    "a chain of ^": (_claim("x^" * 9_900 + "x > 0"), _SHOW + "too deeply"),
    "a power of a power": (_claim("((x + y)^1000)^1000 > 0"), _SHOW + "degree"),
    "a matrix power": (_claim("A^1000 == A"), _SHOW + "32 at most"),
}
GROWTH = {
    "doubling in size": (_chain("x", "$ + $", 900), ".*(parts|too deeply)"),
    "doubling under binders": (_chain("x", "limit($, x, oo) + limit($, y, oo)", 40), _DEFINE + "parts"),
    "doubling under indices": (_chain("x", "sum($, i_$, d) + sum($, j_$, d)", 40), _DEFINE + "parts"),
    "growing in depth": (_chain("x", "-" * 100 + "$", 10), _DEFINE + "too deeply"),
    "renaming": (_chain("x", "$", 999), _DEFINE + "too deeply"),
    "renaming in a law": (_chain("x", "$", 900, random={"n": "normal(a900, 1)"}), _DEFINE + "too deeply"),
    "powers of a number": (_chain("10^400", "$^1000", 2), _DEFINE + "digits"),
    "products of a number": (_chain("(10^400)^75", "$*$", 13), _DEFINE + "digits"),
    "sums of fractions": (_chain("1/(3^1000)^60", "$ + 1/(1 + $)", 13), _DEFINE + "digits"),
    "powers of a variable": (_chain("x + y", "$^1000", 3), _DEFINE + "degree"),
    "powers of a matrix": (_chain("A", "$^32", 6), _DEFINE + "degree"),
    "powers of a multiple": (_chain("10^400*x", "$^1000", 1), _DEFINE + "degree or digits"),
    "arithmetic on long numbers": (
        _claim(_sum_of("a/b", 4000) + " > 0", define={"a": "(3^1000)^60", "b": "(7^1000)^35"}),
        _SHOW + "parts",
    ),
    "doubling through laws": (_claim("E(n40) == 0", random=_LAWS), r":\d+: \[big\] random.n\d+.*parts"),
    "1,001 variables": (_claim(let={f"x{k}": "real" for k in range(1001)}), r":\d+: \[big\] let: .*1,000 entries"),
    "1,001 assumptions": (_claim(assume=["x > 0"] * 1001), r":\d+: \[big\] assume: .*1,000 entries"),
    "1,001 steps": (_claim(steps=["x > 0"] * 1001), r":\d+: \[big\] steps: .*1,000 entries"),
    "5 MB of assumptions": (
        _claim(assume=[_sum_of("x", 9000) + " > 0"] * 250),
        r":\d+: \[big\] assume: .*200,000 char",
    ),
}
FILES = {
    "over 5 MB": (lambda: "#" * 5_000_001, ": is larger than 5,000,000 bytes"),
    "10,001 claims": (lambda: "".join(f'[c{k}]\nshow = "1 > 0"\n' for k in range(10_001)), ": .*10,000 tables"),
    "5 MB of bad tables": (_filled("[c$]\nshow = x > 0 and some more to fill the line\n"), ": .*more than"),
    "5 MB of empty tables": (_filled("[c$]\n"), ": .*more than"),
    "5 MB of long bad tables": (_filled(f'[c$]\ntitle = "{"t" * 470}"\nshwo = "1 > 0"\n'), r":3: \[c000000\] shwo"),
    "5 MB of broken tables": (_filled(f'[c$]\ntitle = "{"t" * 470}"\nshow = 1 > 0\n'), r":3: \[c000000\].*TOML"),
    "interleaved sub-tables": (_filled("[a.let]\n[b.let]\n", size=900_000), r":3: \[a\].*twice"),
    "5 MB of quotes": (_filled('"'), ": .*more than"),
    "5 MB of escaped quotes": (_filled('\\"', '[big]\nshow = "'), ": .*500,000 quotes"),
    "unclosed escaped quotes": (_filled('\\"', '[big]\nshow = "', size=499_000), r":2: \[big\].*TOML"),
    "unclosed triple quotes": (_filled('\\"""\n', '[big]\nshow = """', size=600_000), r":\d+: \[big\].*TOML"),
    "5 MB of curly quotes": (_filled("„", "[big]\nshow = "), ": .*more than"),
    "5 MB of unclosed lines": (_filled('show = "x > 0\n', "[big]\n"), ": .*more than"),
    "5 MB of carriage returns": (_filled("\r"), ": the file holds no table"),
    "5 MB of LaTeX": (_filled("\\lambda^2 + ", '[big]\nshow = "', '"'), _SHOW + "20,000 characters"),
    "5 MB of list": (_filled("1,", "[big]\nsteps = [", "]"), ": .*more than 500,000"),
    "5 MB of key": (_filled("k", "[big]\n", " = 1"), r":1: \[big\].*too long"),
    "5 MB of name": (_filled("k", '[big]\nshow = "1 > 0"\nlet."', '" = "real"'), r":3: \[big\] let.*not a valid name"),
    "5 MB of integer": (_filled("9", "[big]\nshow = "), r":1: \[big\].*too long"),
    "nested lists": (_filled("[", "[big]\nsteps = ", size=100_000), r":1: \[big\].*nested too deeply"),
    "nested tables": (_filled("{a=", "[big]\nlet = ", size=100_000), r":1: \[big\].*nested too deeply"),
    "a key of 900 parts": (_filled("k$" + ".a" * 900 + " = 1\n", "[big]\n", size=400_000), r":1: \[big\].*16 parts"),
    "many keys of 16 parts": (_filled("k$" + ".a" * 15 + " = 1\n", "[big]\n", size=600_000), r"\[big\].*unknown key"),
}

STORED = places.STORED / "report-1-check.json"
_X, _Y = (["var", [1, 1], [name, "any"]] for name in "xy")


def _at(position):
    return {"at": position}


def _sum(*products):
    return ["poly", [1, 1], [["1", [*map(_at, factors)], []] for factors in products]]


def _report(name, change):
    def text():
        (entry,) = (e for e in json.loads(STORED.read_text(encoding="utf-8"))["claims"] if e["id"] == name)
        change(entry)
        return json.dumps({"format_version": 1, "claims": [entry]})

    return text


def _tampered(change):
    return _report("square-is-psd", lambda entry: change(entry["certificate"]["nodes"]))


def _starting(*nodes):
    return _tampered(lambda stored: stored.__setitem__(slice(len(nodes)), nodes))


def _wrong_step(nodes):
    nodes[-1][2][1] = []


def _doubling_terms():
    nodes = [_X]
    for k in range(0, 100, 2):
        nodes += [_sum([k], []), ["apply", "max", [_at(k + 1), _at(k + 1)], None]]
    return nodes


def _substitution(base, power):
    """For all x, x to this power is zero; so put the last of `base` in its place."""
    n = len(base)
    assumed = [_X, _sum([n] * power), ["apply", "zero", [_at(n + 1)], None], ["apply", "forall", [_at(n + 2)], _at(n)]]
    return [*base, *assumed, ["rule", "assume", [_at(n + 3)]], ["rule", "instantiate", [_at(n + 4), _at(n - 1)]]]


def _pigeonhole(holes):
    nodes = []

    def made(op, *parts):
        nodes.append(["apply", op, [*map(_at, parts)], None])
        return len(nodes) - 1

    def letter(name):
        nodes.append(["var", [1, 1], [name, "any"]])
        return made("zero", len(nodes) - 1)

    sits = [[letter(f"p{i}_{j}") for j in range(holes)] for i in range(holes + 1)]
    homeless = [made("not", made("or", *row)) for row in sits]
    crowded = [made("and", *pair) for column in zip(*sits, strict=True) for pair in combinations(column, 2)]
    principle = made("or", *homeless, *crowded)
    return [*nodes, ["rule", "tautology", [_at(principle), []]]]


def _point(**values):
    return _report("everything-commutes", lambda entry: entry["counterexample"].update(values))


_NODE = r"square-is-psd +certificate: node \d+: .*"
_SIX = [*(["var", [1, 1], [name, "any"]] for name in "abcdef"), _sum(*([k] for k in range(6)))]
_LONG = [_Y, ["poly", [1, 1], [["7" * 4000 + "/3", [_at(0)], []], ["1", [], []]]]]

CERTIFICATES = {
    "a wrong step": (_tampered(_wrong_step), _NODE + "does not follow"),
    "a node that refers to itself": (_starting(_sum([0])), _NODE + "earlier ones"),
    "a cycle": (_starting(["apply", "not", [_at(1)], None], ["apply", "not", [_at(0)], None]), _NODE + "earlier ones"),
    "a coefficient of 5 MB": (_starting(["poly", [1, 1], [["9" * FULL, [], []]]]), _NODE + "100,000 digits"),
    "a coefficient 1e999999999": (_starting(["poly", [1, 1], [["1e999999999", [], []]]]), _NODE + "malformed"),
    "a root of order 10^9": (_starting(_X, ["apply", "root", [_at(0)], 10**9]), _NODE + "at most 1,000"),
    "a size of 10^9": (_starting(["poly", [10**9, 10**9], []]), _NODE + "at most 1,000"),
    "a step listed a million times": (
        _report("square-is-psd", lambda entry: entry["certificate"].update(steps=[0] * 10**6)),
        "square-is-psd +certificate: bad header",
    ),
}
EXPANSIONS = {
    "a term that doubles 50 times": (_starting(*_doubling_terms()), _NODE + "(more work|memory)"),
    "a sum to the power 1,000": (_starting(*_substitution(_SIX, 1000)), _NODE + "more work"),
    "a long number to the power 1,000": (_starting(*_substitution(_LONG, 1000)), _NODE + "more work"),
    "a hard tautology": (_starting(*_pigeonhole(12)), _NODE + "more work"),
}
REPORTS = {
    "a size of 10^9 in a point": (_point(d=10**9), "everything-commutes +counterexample: the size d .* 1,000"),
    "a value of 5 MB": (_point(λ="9" * FULL), "everything-commutes +counterexample: λ: .*200,000 digits"),
    "a value 9**9**9": (_point(λ="9**9**9"), "everything-commutes +counterexample: λ: .*exponent"),
    "a statement 9**9**9": (
        _report("square-is-psd", lambda entry: entry["statement"].update(show="9**9**9 > 0")),
        "square-is-psd +statement: show: .*exponent",
    ),
    "JSON a million deep": (lambda: "[" * 10**6, ": is not a report: .*nested too deeply"),
    "an integer of 5 MB": (_filled("9", '{"format_version": ', "}"), ": is not a report: .*too large"),
    "a million claims": (lambda: json.dumps({"format_version": 1, "claims": [0] * 10**6}), ": .*100,000 claims"),
}
