"""The mutants of a kernel file: mutmut's, and the slips that a proof checker is prone to."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile
from pathlib import Path

import libcst as cst
import tomli
import tomli_w
from libcst.metadata import MetadataWrapper, ParentNodeProvider, WhitespaceInclusivePositionProvider
from mutmut.mutation.mutators import mutation_operators

# mutmut's other kinds put None for a value, which only crashes, or change a string in further ways.
KINDS = ("number", "string.wrap", "name", "assignment.augmented", "operator.unary", "keyword", "operator")
PAIRS = [("all", "any"), ("min", "max"), ("psd", "pd"), ("both", "either")]
OPPOSITES = dict(PAIRS) | {b: a for a, b in PAIRS}
# What the kernel reads of a record, and the functions that records call for that.
KERNEL_FIELDS = ("term", "domain", "smooth", "continuous", "derivative", "linearity")
KERNEL_FIELDS += ("_invertible", "_all_differ", "_slope_of_maximum", "_partition", "_softmax", "_operator_norm")
# So that an opposite which the file does not import is no mere NameError.
IMPORT = "from matchproof.theory.kernel.functions import both, either, pd, psd\n"
REVERSED = {
    cst.LessThan: cst.GreaterThan, cst.LessThanEqual: cst.GreaterThanEqual,
    cst.GreaterThan: cst.LessThan, cst.GreaterThanEqual: cst.LessThanEqual,
}  # fmt: skip
# What is left of a call that forgets its job.
BYPASSES = {
    **dict.fromkeys(("plain", "real", "_square", "_proposition", "_shape"), "{0}"),
    **dict.fromkeys(("negation", "flipped", "reversed", "sorted", "inverse", "dict"), "{0}"),
    **dict.fromkeys(("_arbitrary", "_for_large", "implication", "standing_for", "surely", "always"), "{1}"),
    **dict.fromkeys(("_for_frames", "_frames_exist"), "{1}.hypotheses"),
    "_stated": "{0}.poly",
    "_gathered": "frozenset()",
    "variables": "frozenset(x for x, _ in {0})",
    "integrable": "both()",
}
# In a fact, an assumption gets weaker or the statement stronger, or either says something else.
SLIPS = [(" + ", " - "), (" - ", " + "), (" >= ", " <= "), (" <= ", " >= "), (" > ", " < "), (" != ", " == ")]
SLIPS += [(".T", ""), ("1", "2"), ("2", "3"), ("M @ N", "N @ M"), ("not ", "")]
WEAKER = [("0", "-1"), ("is_pd", "is_psd"), (" > ", " >= "), (" and ", " or "), (" == ", " != ")]
STRONGER = [("0", "1"), ("is_psd", "is_pd"), (" >= ", " > "), (" <= ", " < "), (" or ", " and "), (" == ", " != ")]


@dataclass(frozen=True)
class Mutant:
    """`place` is the function or fact that differs, and `text` the whole file."""

    place: str
    change: str
    text: str
    lines: range = range(0)
    is_fact: bool = False


def _code(node: cst.CSTNode) -> str:
    return cst.Module([]).code_for_node(node)


def _callee(node: cst.CSTNode) -> str:
    return _code(node.func).removeprefix("f.").removeprefix("k.") if isinstance(node, cst.Call) else ""


def _replacements(node: cst.CSTNode, parent: cst.CSTNode) -> Iterator[str]:
    for kind, name, operator in mutation_operators:
        if name in KINDS and isinstance(node, kind):
            yield from map(_code, operator(node))
    if isinstance(parent, cst.If | cst.IfExp | cst.CompIf) and node is parent.test:
        yield from ("False", "True")
    match node:
        case cst.Expr(value=cst.Call()) | cst.Raise() | cst.Assert():
            yield "pass"
        case cst.BooleanOperation() | cst.BinaryOperation():
            yield from (f"({_code(side)})" if node.lpar else _code(side) for side in (node.left, node.right))
            if isinstance(node.operator, cst.MatrixMultiply):
                yield f"({_code(node.right)} @ ({_code(node.left)}))"
        case cst.Comparison(comparisons=[first, second]):
            yield _code(node.with_changes(comparisons=[first]))
            yield _code(node.with_changes(left=first.comparator, comparisons=[second]))
        case cst.ComparisonTarget() if type(node.operator) in REVERSED:
            yield _code(node.with_changes(operator=REVERSED[type(node.operator)]()))
        case cst.UnaryOperation(operator=cst.Minus()):
            yield _code(node.expression)
        case cst.Integer() if node.evaluated_value:
            yield str(node.evaluated_value - 1)
        case cst.Attribute(attr=cst.Name(value="T")):
            yield _code(node.value)
        case cst.Attribute(attr=cst.Name(value="free" | "hypotheses")) if not isinstance(parent, cst.AssignTarget):
            yield "frozenset()"
        case cst.List() | cst.Set() if len(node.elements) > 1:
            for dropped in node.elements:
                yield _code(node.with_changes(elements=[part for part in node.elements if part is not dropped]))
        case cst.Call():
            name = _callee(node)
            if name in OPPOSITES:
                yield _code(node).replace(name, OPPOSITES[name], 1)
            if name in BYPASSES:
                yield BYPASSES[name].format(*(f"({_code(arg.value)})" for arg in node.args))
            if name in ("both", "either"):
                for dropped in node.args:
                    yield _code(node.with_changes(args=[arg for arg in node.args if arg is not dropped]))


def _is_never_read(node: cst.CSTNode, parent: cst.CSTNode) -> bool:
    """Types, and the wording of a refusal."""
    is_reason = _callee(parent) in ("require", "Refusal") and node is parent.args[-1]
    return is_reason or isinstance(node, cst.Annotation) or (isinstance(parent, cst.Assert) and node is parent.msg)


def _shared(a: list[str], b: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, a, b)))


def _change(old: str, new: str) -> str:
    """The words that differ, between their neighbours on the line."""
    a, b = (re.findall(r"\w+|\s+|.", text) for text in (old, new))
    start = _shared(a, b)
    end = _shared(a[start:][::-1], b[start:][::-1])
    before, after = "".join(a[:start]).split("\n")[-1].lstrip(), "".join(a[len(a) - end :]).split("\n")[0]
    was, now = ("".join(words[start : len(words) - end]) for words in (a, b))
    return " ".join(f"{before[-30:]}«{was}|{now}»{after[:20]}".split())


def _of_code(source: str, *, is_trusted: bool = True) -> Iterator[Mutant]:
    """Mutants of all the code or, if it is not all trusted, of the fields of records that the kernel reads."""
    module = MetadataWrapper(cst.parse_module(source))
    spans, parents = module.resolve(WhitespaceInclusivePositionProvider), module.resolve(ParentNodeProvider)
    starts = [0, 0, *accumulate(map(len, source.splitlines(keepends=True)))]

    def inside(parent: cst.CSTNode, place: str, lines: range, is_trusted: bool) -> Iterator[Mutant]:
        for node in parent.children:
            if node not in spans or _is_never_read(node, parent):
                continue
            first, last = spans[node].start, spans[node].end
            if isinstance(parent, cst.BaseStatement | cst.MatchCase):
                lines = range(first.line, last.line + 1)
            a, b = starts[first.line] + first.column, starts[last.line] + last.column
            head, tail = source[starts[first.line] : a], source[b : starts[last.line + 1]] if last.column else ""
            for code in _replacements(node, parents[node]) if is_trusted else ():
                change = _change(head + source[a:b] + tail, head + code + tail)
                text = source[:a] + code + source[b:]
                yield Mutant(place, change, text + IMPORT * ("kernel.functions import" in source), lines)
            name = node.name.value if isinstance(node, cst.FunctionDef) else ""
            field = node.keyword.value if isinstance(node, cst.Arg) and node.keyword else ""
            yield from inside(node, name or place, lines, is_trusted or (name or field) in KERNEL_FIELDS)

    return inside(module.module, "", range(0), is_trusted)


def _of_facts(source: str) -> Iterator[Mutant]:
    from matchproof.theory.language.claim import parse_claim
    from matchproof.theory.language.spelling import ExpressionError

    def slipped(text: str, slips: list[tuple[str, str]]) -> Iterator[str]:
        for old, new in slips:
            yield from (text[: at.start()] + new + text[at.end() :] for at in re.finditer(re.escape(old), text))

    tables = tomli.loads(source)
    for name, table in tables.items():
        assume, show = table.get("assume", []), table["show"]
        changes = [(show, new, {"show": new}) for new in slipped(show, SLIPS + STRONGER)]
        for k, old in enumerate(assume):
            for new in ("", *slipped(old, SLIPS + WEAKER)):
                changes.append((old, new, {"assume": [*assume[:k], *filter(None, [new]), *assume[k + 1 :]]}))
        for old, new, entries in changes:
            with suppress(ExpressionError):
                parse_claim(name, table | entries)
                yield Mutant(name, _change(old, new), tomli_w.dumps(tables | {name: table | entries}), is_fact=True)


def _of_records(source: str) -> Iterator[Mutant]:
    yield from _of_code(source, is_trusted=False)
    for facts in re.finditer(r'(?s)(?<=facts=)"""(.*?)"""', source):
        for mutant in _of_facts(facts[1]):
            yield replace(mutant, text=source[: facts.start()] + repr(mutant.text) + source[facts.end() :])


def mutants(path: Path) -> dict[str, Mutant]:
    """By a name that edits elsewhere in the file leave alone."""
    source = path.read_text(encoding="utf-8")
    of_file = _of_facts if path.suffix == ".toml" else _of_records if path.parent.name == "operators" else _of_code
    distinct = {mutant.text: mutant for mutant in of_file(source)}
    named, counts = {}, Counter()
    for mutant in distinct.values():
        name = f"{path.stem}.{mutant.place}: {mutant.change}"
        counts[name] += 1
        named[name + f" ({counts[name]})" * (counts[name] > 1)] = mutant
    return named
