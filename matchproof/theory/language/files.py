"""Reads the tables of a TOML file. A fault in one table does not lose the others."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from matchproof.errors import InputError
from matchproof.theory.language.claim import KEYS, Table
from matchproof.theory.language.spelling import ExpressionError
from matchproof.theory.language.toml_text import STRING_OR_COMMENT, check_token_count, escape_latex, read_tidied
from matchproof.theory.language.uses import with_lemmas

MAX_TABLES = 10_000
MAX_KEY_PARTS = 16

T = TypeVar("T")

_HEADER = re.compile(r"""^[ \t]*\[+[ \t]*(?P<id>(?:"[^"\n]*"|'[^'\n]*'(?=[ \t]*[.\]])|[\w-])[^\]\n]*)""", re.MULTILINE)
_SUBTABLE = re.compile(r"\.\s*(?:let|random|define|given|compare)\b")
# tomli takes quadratic time over the parts of one key.
_LONG_KEY = re.compile(rf"\.(?:[^.,=\[\]{{}}\n]*\.){{{MAX_KEY_PARTS - 1}}}")
_LONG_WORD = re.compile(r"\b\w{4000}")
_KEY = re.compile(r'^[ \t]*"?([\w-]+)"?[ \t]*[=.]|\.(\w+)\]', re.MULTILINE)
# The keys that can be no part of a dotted id.
_OWN = set(KEYS) - {"use", "lemmas"}
_TOO_MANY = f"holds more than {MAX_TABLES:,} tables; split it"
# By the start of tomli's message.
_HINTS = {
    "Invalid value": "put text and formulas in double quotes",
    "Invalid statement": "start a remark with #",
    "Expected newline": "put the whole value in one pair of double quotes",
    "Expected '='": 'write one name = "value" at a time, and start a remark with #',
    "Expected ']'": 'write an id with spaces or signs in quotes, as in ["Lemma 3 (ii)"]',
    "Cannot overwrite": "give each key once, several conditions as a list, and each claim its own [id]",
    "Illegal character '\\n'": 'close the quotes with a straight ", or use """ around several lines',
    "Invalid initial": "start a name with a letter, and with no backslash",
    "Unclosed": "is a comma, a straight quote or a closing bracket missing?",
    "Unescaped": "put text with backslashes in single quotes",
}


@dataclass(frozen=True)
class Problem:
    """Bad input: where it is and what is wrong."""

    file: str
    cause: str
    id: str | None = None
    line: int | None = None
    key: str = ""
    column: int | None = None
    text: str = ""

    def __str__(self) -> str:
        place = self.file + (f":{self.line}" if self.line else "")
        within = [f"[{_short(self.id)}]" if self.id is not None else "", _short(self.key)]
        within.append(f"column {self.column}" if self.column else "")
        message = ": ".join(filter(None, [place, " ".join(filter(None, within)), _short(self.cause, 2_000)]))
        if not (self.text and self.column):
            return message
        start = max(self.column - 60, 0)
        excerpt = re.sub(r"\s", " ", self.text[start : start + 110])
        return f"{message}\n    {excerpt}\n    {' ' * (self.column - 1 - start)}^"


def _short(text: str, most: int = 200) -> str:
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-most // 2 :]}"


@dataclass(frozen=True)
class _Section:
    """A header and the lines under it. `owner` is the id that it belongs to, or None above the first header."""

    owner: str | None
    is_subtable: bool
    line: int
    text: str


def load(
    path: Path, parse: Callable[[str, Table], T], others: Mapping[str, Table] | None = None
) -> tuple[list[T], list[Problem]]:
    """What `parse` makes of each table of a file, and the faults of those that could not be read or parsed.

    A table comes with those that it names in `use`, from the same file or from the `others`.
    """
    try:
        text = escape_latex(read_tidied(path))
    except InputError as error:
        return [], [Problem(str(path), str(error))]
    tables, problems = read_tables(str(path), text)
    parsed, claims = [], {**(others or {}), **dict(tables)}
    for name, table in tables:
        try:
            if not isinstance(table, dict):
                cause = "write [name] with single brackets" if isinstance(table, list) else "put it under a [name]"
                raise ExpressionError(f"'{name}' is not a table; {cause}")
            parsed.append(parse(name, with_lemmas(name, table, claims)))
        except ExpressionError as error:
            problems.append(located(error, str(path), text, name))
    if not tables and not problems:
        problems.append(Problem(str(path), "the file holds no table; start one with a line such as [my-claim]"))
    return parsed, sorted(problems, key=lambda problem: problem.line or 0)


def located(error: ExpressionError, file: str, text: str, name: str) -> Problem:
    """The problem for an error in the table `name`, with the line of its key in `text`."""
    column = None if error.offset is None else error.offset + 1
    return Problem(file, error.cause, name, _line_of(text, name, error), error.key, column, error.text)


def read_tables(file: str, text: str) -> tuple[list[tuple[str, Any]], list[Problem]]:
    """The tables of a TOML text with their ids, and its faults. If the whole is invalid, each is parsed by itself."""
    try:
        whole = _parsed(file, [_Section(None, False, 1, text)])
        found = [whole] if isinstance(whole, list) else [_parsed(file, group) for group in _grouped_sections(text)]
        tables: dict[str, Any] = {}
        problems = [each for each in found if isinstance(each, Problem)]
        for name, table, line in (entry for each in found if isinstance(each, list) for entry in each):
            if name in tables:
                problems.append(Problem(file, "this id is used twice; rename one", name, line))
            tables.setdefault(name, table)
            if len(tables) + len(problems) > MAX_TABLES:
                raise InputError(_TOO_MANY)
    except InputError as error:
        return [], [Problem(file, str(error))]
    return list(tables.items()), problems


def _sections(text: str) -> Iterator[_Section]:
    owner, is_subtable, start, line = None, False, 0, 1
    for header in _HEADER.finditer(text):
        yield _Section(owner, is_subtable, line, text[start : header.start()])
        name, *inner = _SUBTABLE.split(header["id"], maxsplit=1)
        owner, is_subtable = name.replace('"', "").strip().strip("'"), bool(inner)
        start, line = header.start(), line + text.count("\n", start, header.start())
    yield _Section(owner, is_subtable, line, text[start:])


def _grouped_sections(text: str) -> list[list[_Section]]:
    """The sections, grouped so that sub-tables stay with their claim and none is checked with a part missing."""
    groups: list[list[_Section]] = []
    latest: dict[str | None, list[_Section]] = {}
    for section in _sections(text):
        group = latest.get(section.owner)
        if group is None or not (section.is_subtable or group[0].is_subtable):
            group = latest[section.owner] = []
            groups.append(group)
        group.append(section)
        if len(groups) > MAX_TABLES + 1:
            raise InputError(_TOO_MANY)
    # What the whole file had inside one string may be keys and values now.
    check_token_count(["".join(section.text for section in group) for group in groups])
    return groups


def _parsed(file: str, group: list[_Section]) -> list[tuple[str, Any, int | None]] | Problem:
    """Each table of these sections with its id and line, or the first fault."""
    import tomli

    text, first = "".join(section.text for section in group), group[0]
    if _LONG_WORD.search(bare := STRING_OR_COMMENT.sub("", text)):
        return Problem(file, "a key or a number is too long", first.owner, first.line)
    if _LONG_KEY.search(bare):
        return Problem(file, f"a dotted key may have at most {MAX_KEY_PARTS} parts", first.owner, first.line)
    try:
        tables = islice(_flatten(tomli.loads(text)), MAX_TABLES + 1)
        return [(name, table, None if first.owner is None else first.line) for name, table in tables]
    except tomli.TOMLDecodeError as error:
        at, sections = min(error.pos, len(text.rstrip("\n"))), iter(group)
        while at > len((section := next(sections)).text.removesuffix("\n")):
            at -= len(section.text)
        start = section.text.rfind("\n", 0, at) + 1
        hint = next((f"; {hint}" for message, hint in _HINTS.items() if error.msg.startswith(message)), "")
        line, excerpt = section.line + section.text.count("\n", 0, at), section.text[start:].partition("\n")[0]
        cause = f"not valid TOML: {error.msg}{hint}"
        return Problem(file, cause, first.owner, line, column=at - start + 1, text=excerpt)
    except (ValueError, RecursionError):
        return Problem(file, "a value is too large or nested too deeply", first.owner, first.line)


def _flatten(document: dict[str, Any], prefix: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The tables with their dotted ids. TOML nests [lemma-4.1], but its author meant one id."""
    for name, table in document.items():
        if not isinstance(table, dict):
            yield prefix + name, table
            continue
        inner = {key: value for key, value in table.items() if key not in _OWN and _leads_to_claim(value, depth + 1)}
        if len(inner) < len(table) or not table:
            yield prefix + name, {key: value for key, value in table.items() if key not in inner}
        yield from _flatten(inner, f"{_short(prefix + name, 2_000)}.", depth + 1)


def _leads_to_claim(table: Any, depth: int) -> bool:
    """Whether the value is a claim or a loss, or a table that holds one."""
    if not isinstance(table, dict) or depth >= MAX_KEY_PARTS:
        return False
    return any(key in ("show", "loss", "let") or _leads_to_claim(value, depth + 1) for key, value in table.items())


@lru_cache(maxsize=1)
def _sections_by_id(text: str) -> dict[str | None, list[_Section]]:
    """The sections of each id. An id that has none gets the first that it begins, or the line that sets it."""
    places: dict[str | None, list[_Section]] = {}
    for section in _sections(text):
        places.setdefault(section.owner, []).append(section)
    for owner, sections in list(places.items()):
        places.setdefault(owner and owner.partition(".")[0], sections[:1])
    for number, line in enumerate(places[None][0].text.split("\n"), 1):
        if "=" in line:
            name = line.partition("=")[0].partition(".")[0].strip(" \t\"'")
            places.setdefault(name, [_Section(name, False, number, line)])
    return places


def _line_of(text: str, name: str, error: ExpressionError) -> int | None:
    sections = _sections_by_id(text).get(name, [])
    key = re.split(r"[.\[]", error.key, maxsplit=1)[0]
    for section in sections if key else ():
        keys = (found for found in _KEY.finditer(section.text) if (found[1] or found[2]) == key)
        if found := next(keys, None):
            inside = section.text.find(error.text, found.start()) if error.text else -1
            at = found.start() if inside < 0 else inside + (error.offset or 0)
            return section.line + section.text.count("\n", 0, at)
    return sections[0].line if sections else None
