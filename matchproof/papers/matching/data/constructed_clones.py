"""Makes pairs of functions whose label is known by construction: a lightly edited copy, or another function."""

import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence

from matchproof.papers.matching.data.code_tokens import PYTHON_KEYWORDS, Code, identifiers, with_roles
from matchproof.papers.matching.data.standard_library import Function, Statement, is_constant

Pair = tuple[Code, Code, int]

_INSERTED = ("assert _ is not None", "print ( _ )", "log . debug ( _ )", "calls += 1", "saved = _", "check ( _ )")
_STRINGS = ('""', '"ok"', '"name"', '"utf-8"', '"error"', '"/"', '"default"', '"%s"')
_EXITS = ("return", "raise", "break", "continue")
_NEAREST = 4


def pairs(functions: Sequence[Function], count: int, seed: int) -> list[Pair]:
    """Shuffled pairs, half of them clones. Only the two sides together tell the label.

    Each first function gets a clone and a non-clone, of which the second sides are edited alike.
    """
    rng = random.Random(seed)
    ordered = sorted(functions, key=_length)
    modules = defaultdict(list)
    for function in ordered:
        modules[function.module].append(function)
    firsts = rng.sample(ordered, len(ordered))
    made = []
    for k in range(count):
        first, label = firsts[k // 2 % len(firsts)], 1 - k % 2
        # Functions of one module share names, so they make the harder non-clones.
        near = modules[first.module] if len(modules[first.module]) > _NEAREST and rng.random() < 0.6 else ordered
        second = first if label else _of_like_length(first, near, rng)
        made.append((_code(first), _code(_edited(second, rng)), label))
    rng.shuffle(made)
    return made


def _length(function: Function) -> int:
    return sum(len(statement.tokens) for statement in function.statements)


def _code(function: Function) -> Code:
    return with_roles(function.tokens, PYTHON_KEYWORDS)


def _of_like_length(function: Function, ordered: list[Function], rng: random.Random) -> Function:
    length = _length(function)
    start, stop = (bisect_left(ordered, n, key=_length) for n in (length, length + 1))
    near = ordered[max(start - _NEAREST // 2, 0) : stop + _NEAREST // 2]
    return rng.choice([other for other in near if other is not function])


def _edited(function: Function, rng: random.Random) -> Function:
    lines, wanted = list(function.statements), rng.randint(1, 2)
    for edit in rng.sample([_drop, _swap, _insert, _change_constants], 4):
        if wanted and edit(lines, rng):
            wanted -= 1
    # One edit can undo another.
    if tuple(lines) == function.statements:
        _insert(lines, rng)
    return Function(function.module, tuple(lines))


def _movable(lines: list[Statement]) -> list[int]:
    """The places of simple statements that are followed by another of their block, so that no block is left empty."""
    return [
        k
        for k in range(1, len(lines) - 1)
        if lines[k].indent == lines[k + 1].indent and _is_simple(lines[k]) and not _continues(lines[k + 1])
    ]


def _continues(line: Statement) -> bool:
    return line.tokens[0] in ("else", "elif", "except", "finally")


def _is_simple(line: Statement) -> bool:
    return line.tokens[-1] != ":" and line.tokens[0] not in (*_EXITS, "@", "try") and not _continues(line)


def _drop(lines: list[Statement], rng: random.Random) -> bool:
    total = sum(len(line.tokens) for line in lines)
    if short := [k for k in _movable(lines) if 4 * len(lines[k].tokens) <= total]:
        del lines[rng.choice(short)]
    return bool(short)


def _swap(lines: list[Statement], rng: random.Random) -> bool:
    if places := [k for k in _movable(lines) if _is_simple(lines[k + 1]) and lines[k] != lines[k + 1]]:
        k = rng.choice(places)
        lines[k], lines[k + 1] = lines[k + 1], lines[k]
    return bool(places)


def _insert(lines: list[Statement], rng: random.Random) -> bool:
    places = [k for k in range(1, len(lines)) if not _continues(lines[k]) and lines[k - 1].tokens[0] != "@"]
    if places:
        k, names = rng.choice(places), identifiers(with_roles(lines[0].tokens, PYTHON_KEYWORDS))
        name = rng.choice(names[1:] or names)
        lines.insert(k, Statement(lines[k].indent, tuple(rng.choice(_INSERTED).replace("_", name).split())))
    return bool(places)


def _change_constants(lines: list[Statement], rng: random.Random) -> bool:
    places = [(k, j) for k, line in enumerate(lines) for j, token in enumerate(line.tokens) if is_constant(token)]
    for k, j in rng.sample(places, min(len(places), 2)):
        tokens = list(lines[k].tokens)
        others = _STRINGS if tokens[j][-1] in "'\"" else tuple(map(str, range(11)))
        tokens[j] = rng.choice([other for other in others if other != tokens[j]])
        lines[k] = Statement(lines[k].indent, tuple(tokens))
    return bool(places)
