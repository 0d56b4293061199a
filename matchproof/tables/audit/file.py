"""Reads and checks one audit file. A fault in one entry does not lose the others."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from matchproof.errors import InputError
from matchproof.tables.audit.attainable import attainable
from matchproof.tables.audit.bold import bold_marks, check_boldness
from matchproof.tables.audit.budget import one_check, one_file
from matchproof.tables.audit.comparing import Finding, compare
from matchproof.tables.audit.expression import Comparison, Part, Share, parse
from matchproof.tables.audit.result import DOUBTS, OUTCOMES, Audit, Check
from matchproof.tables.audit.table import Table, read_table
from matchproof.theory.language.files import Problem, located, read_tables
from matchproof.theory.language.spelling import ExpressionError, nearest
from matchproof.theory.language.toml_text import STRING_OR_COMMENT, read_tidied

FORMAT_VERSION = 1
MAX_LISTED = 3

_TABLE_KEYS = ("rows", "place", "title", "bold", "reverse", "skip", "decimal", "doubt", "caveat")
_STATEMENT_KEYS = ("check", "place", "says", "doubt", "caveat")
_LISTS = ("check", "reverse", "skip")
_INCOMPLETE = "give a statement a 'check', or a table its 'rows'"
# What TOML would reject, or would read as a control character and some letters.
_LATEX = re.compile(
    r"""\\(?:[^"btnfruU\s]|text|times|top|tiny|bf|bm|bold|begin|bottom|num|rowcolor|u(?![0-9A-Fa-f]{4}))"""
)

Entry = dict[str, Any]


def _as_literal(string: re.Match[str]) -> str:
    """A string in triple quotes, as a literal string if it holds LaTeX, so that it keeps its backslashes."""
    body = string[0][3:-3] if string[0][:3] == string[0][-3:] == '"""' else ""
    return f"'''{body}'''" if body and "'''" not in body and _LATEX.search(body.replace("\\\\", "")) else string[0]


def _entries(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """The entries under one name, with their ids. TOML nests [table-4.1], and makes a list of [[claim]]."""
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        yield from ((f"{name}-{k}", item) for k, item in enumerate(value, 1))
    elif isinstance(value, dict) and (inner := {k: v for k, v in value.items() if isinstance(v, dict)}):
        if own := {key: item for key, item in value.items() if key not in inner}:
            yield name, own
        for key, item in inner.items():
            yield from _entries(f"{name}.{key}", item)
    else:
        yield name, value


@contextmanager
def _errors_at(key: str, text: str = "") -> Iterator[None]:
    try:
        yield
    except ExpressionError as error:
        error.key, error.text = error.key or key, error.text or text
        raise


def _validated(entry: Entry, known: tuple[str, ...]) -> Entry:
    """The entry with each value as text or a list of texts. Keys that are not `known` are refused."""
    found: Entry = {}
    for key, value in entry.items():
        if key not in known:
            raise ExpressionError(f"unknown key{nearest(key, known) or '; the keys are ' + ', '.join(known)}", key=key)
        if key == "rows" and isinstance(value, list) and all(isinstance(row, str) for row in value):
            value = "\n".join(value)
        items = value if key in _LISTS and isinstance(value, list) else [value]
        if key not in ("place", "reverse", "skip") and not all(isinstance(item, str) for item in items):
            raise ExpressionError("must be text in quotes" + ", or a list of such" * (key in _LISTS), key=key)
        found[key] = [str(item).strip() for item in items] if key in _LISTS else str(value)
    for key, choices in (("doubt", (*DOUBTS,)), ("decimal", (".", ","))):
        if found.get(key, choices[0]) not in choices:
            raise ExpressionError(f"must be {' or '.join(map(repr, choices))}", key=key)
    return found


def _table(name: str, entry: Entry) -> Table:
    entry = _validated(entry, _TABLE_KEYS)
    with _errors_at("rows"):
        return read_table(name, entry["rows"], **{key: entry.get(key, "") for key in ("place", "title", "decimal")})


def _bold_checks(table: Table, entry: Entry) -> list[Check]:
    entry = _validated(entry, _TABLE_KEYS)
    if "bold" not in entry:
        if idle := next((key for key in ("reverse", "skip", "doubt", "caveat") if key in entry), None):
            raise ExpressionError("has no effect without the key 'bold'", key=idle)
        return []
    with _errors_at("bold"):
        checks = list(bold_marks(table, entry["bold"], reverse=entry.get("reverse", []), skip=entry.get("skip", [])))
    about = {key: entry[key] for key in ("doubt", "caveat") if key in entry}
    return [replace(check, **about) if check.outcome == "inconsistent" else check for check in checks]


def _decided(part: Part) -> Finding:
    if isinstance(part, Comparison):
        return compare(part)
    return attainable(part) if isinstance(part, Share) else check_boldness(part)


def _statement(name: str, entry: Entry, tables: Mapping[str, Table | None]) -> Check:
    entry = _validated(entry, _STATEMENT_KEYS)
    lines = [line.strip() for text in entry.get("check", []) for line in text.split("\n") if line.strip()]
    if not lines:
        raise ExpressionError(_INCOMPLETE)
    findings = list[Finding]()
    for line in lines:
        with _errors_at("check", line), one_check():
            findings += map(_decided, parse(line, tables))
    # A statement is as good as its worst part.
    outcome = next(outcome for outcome in OUTCOMES if any(finding.outcome == outcome for finding in findings))
    deciding = [finding for finding in findings if finding.outcome == outcome]
    texts = list(dict.fromkeys(finding.text for finding in deciding))
    recomputed = "; ".join(texts[:MAX_LISTED]) + f"; and {len(texts) - MAX_LISTED} more" * (len(texts) > MAX_LISTED)
    return Check(
        id=name,
        kind=next((finding.kind for finding in deciding if finding.kind != "quotation"), "quotation"),
        place=entry.get("place", name),
        stated=entry.get("says") or "; ".join(lines),
        recomputed=recomputed + f". That is {len(deciding)} of {len(findings)} parts" * (len(deciding) < len(findings)),
        outcome=outcome,
        doubt=entry.get("doubt", "") if outcome == "inconsistent" else "",
        caveat=entry.get("caveat", ""),
        spots=tuple(dict.fromkeys(spot for finding in deciding for spot in finding.spots)),
    )


def _check_heading(name: str, value: Any) -> None:
    if name not in ("format_version", "title"):
        hint = nearest(name, ("format_version", "title")) or "; put it under a [name]"
        raise ExpressionError(f"'{name}' is neither a table nor a statement{hint}")
    if name == "title" and not isinstance(value, str):
        raise ExpressionError("must be text in quotes")


def audit_file(path: Path) -> tuple[Audit | None, list[Problem]]:
    """The audit of a file, or None if nothing could be checked, and the faults in the file."""
    with one_file():
        return _audited(path)


def _audited(path: Path) -> tuple[Audit | None, list[Problem]]:
    try:
        text = STRING_OR_COMMENT.sub(_as_literal, read_tidied(path))
        found, problems = read_tables(str(path), text)
        entries = [entry for name, value in found for entry in _entries(name, value)]
    except InputError as error:
        return None, [Problem(str(path), str(error))]
    except RecursionError:
        return None, [Problem(str(path), "a value is nested too deeply")]
    heading = {name: value for name, value in entries if not isinstance(value, dict)}
    if str(version := heading.get("format_version", FORMAT_VERSION)).removesuffix(".0") != str(FORMAT_VERSION):
        cause = f"has format_version {version}, but this release of matchproof reads version {FORMAT_VERSION}"
        return None, [Problem(str(path), cause)]

    @contextmanager
    def reported(name: str) -> Iterator[None]:
        try:
            yield
        except ExpressionError as error:
            problems.append(located(error, str(path), text, name))

    tables: dict[str, Table | None] = {problem.id: None for problem in problems if problem.id}
    for name, entry in entries:
        if isinstance(entry, dict) and "check" not in entry and not ("says" in entry and "rows" not in entry):
            tables[name] = None
            with reported(name):
                if "rows" not in entry:
                    _validated(entry, (*dict.fromkeys(_STATEMENT_KEYS + _TABLE_KEYS),))
                    raise ExpressionError(_INCOMPLETE)
                tables[name] = _table(name, entry)
    checks = list[Check]()
    for name, entry in entries:
        with reported(name):
            if not isinstance(entry, dict):
                _check_heading(name, entry)
            elif "check" in entry or name not in tables:
                checks.append(_statement(name, entry, tables))
            elif table := tables[name]:
                checks += _bold_checks(table, entry)
    if not checks and not problems:
        problems.append(Problem(str(path), "there is nothing to check; add a statement, or a table's 'bold' rule"))
    printed = tuple(table.printed for table in tables.values() if table)
    audit = Audit(str(heading.get("title") or path), printed, tuple(checks)) if checks else None
    return audit, sorted(problems, key=lambda problem: problem.line or 0)
