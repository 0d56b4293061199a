"""Reads paper.toml: a paper's title, its results, and what rests on what."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from pathlib import Path
from typing import Any

from matchproof.checking.standing import Entry, Ledger
from matchproof.errors import InputError
from matchproof.reports.record import REMARKS, Wording
from matchproof.theory.language.claim import texts
from matchproof.theory.language.files import MAX_TABLES, Problem, located, read_tables
from matchproof.theory.language.spelling import ExpressionError, nearest
from matchproof.theory.language.toml_text import escape_latex, read_tidied

MANIFEST = "paper.toml"
MAX_PROBLEMS = 20
_KEYS = ("title", "status_place", "results", "remarks")
_RESULT_KEYS = tuple(field.name for field in fields(Entry) if field.name != "source")
_FORM = 'write each result as [results."Theorem 1"]'


@dataclass(frozen=True)
class Paper:
    folder: Path
    wording: Wording
    ledger: Ledger


def refuse(problems: Iterable[Problem]) -> None:
    """Raises InputError with the first problems, if there are any."""
    if found := [str(problem) for problem in islice(problems, MAX_PROBLEMS + 1)]:
        raise InputError("\n".join(found[:MAX_PROBLEMS] + ["There are more."] * (len(found) > MAX_PROBLEMS)))


def read_paper(folder: Path) -> Paper:
    """The paper in this folder, without its claims and tables. Raises InputError with the place of each fault."""
    path = folder / MANIFEST
    if not folder.is_dir():
        cause = "is a file" if folder.exists() else "does not exist"
        raise InputError(f"{folder}: {cause}; give the folder that holds {MANIFEST}")
    if not path.is_file():
        near = nearest(MANIFEST, [other.name for other in folder.iterdir()], cutoff=0.75)
        raise InputError(f"{path}: there is no such file, and a paper folder needs one{near}")
    try:
        text = escape_latex(read_tidied(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    document = _document(str(path), text)
    refuse(_placed(str(path), text, name, error) for name, error in _faults(document))
    ledger = {
        source: Entry(source, **table | {"rests_on": tuple(dict.fromkeys(texts(table, "rests_on")))})
        for source, table in document.get("results", {}).items()
    }
    refuse(_placed(str(path), text, f"results.{source}", error) for source, error in _bad_links(ledger))
    wording = Wording(document["title"], document.get("status_place", ""), document.get("remarks", {}))
    return Paper(folder, wording, ledger)


def _document(file: str, text: str) -> dict[str, Any]:
    import tomli

    tables, problems = read_tables(file, text)
    # After a fault each table is read alone, and then every result looks like a second [results].
    refuse(problem for problem in problems if problem.id != "results" or problem.column)
    try:
        return tomli.loads(text) if problems else dict(tables)
    except tomli.TOMLDecodeError as error:
        raise InputError(f"{file}:{error.lineno}: not valid TOML: {error.msg}; give each result once") from None


def _placed(file: str, text: str, name: str, error: ExpressionError) -> Problem:
    """The fault with its line. A result that has no header of its own is looked for by its key."""
    problem, source = located(error, file, text, name), re.escape(name.removeprefix("results."))
    key = rf"""^[ \t\[]*(?:results[ \t]*\.[ \t]*)?["']?{source}["']?[ \t]*[=.\]]"""
    if problem.line is None and (found := re.search(key, text, re.MULTILINE)):
        return replace(problem, line=text.count("\n", 0, found.start()) + 1)
    return problem


def _faults(document: Mapping[str, Any]) -> Iterator[tuple[str, ExpressionError]]:
    """Each unknown key and wrong type, with the name of the table that holds it."""
    for key, value in document.items():
        if key not in _KEYS:
            hint = nearest(key, _KEYS) or f"; {_FORM}" * isinstance(value, dict) or f"; the keys are {', '.join(_KEYS)}"
            yield key, ExpressionError(f"unknown key{hint}")
        elif key in ("title", "status_place"):
            if not (isinstance(value, str) and value.strip()):
                yield key, ExpressionError("expected some text in quotes")
        elif not isinstance(value, dict):
            yield key, ExpressionError("expected a table" + f"; {_FORM}" * (key == "results"))
        elif key == "remarks":
            yield from ((key, error) for error in _table_faults(value, REMARKS))
        elif len(value) > MAX_TABLES:
            yield key, ExpressionError(f"a paper may have at most {MAX_TABLES:,} results")
        else:
            for source, table in value.items():
                if isinstance(table, dict) and source.strip():
                    yield from ((f"results.{source}", error) for error in _table_faults(table, _RESULT_KEYS))
                else:
                    yield f"results.{source}", ExpressionError(f"expected a named table; {_FORM}")
    if "title" not in document:
        yield "title", ExpressionError('this key is missing; start the file with title = "..."')


def _table_faults(table: Mapping[str, Any], known: Collection[str]) -> Iterator[ExpressionError]:
    for key, value in table.items():
        if key not in known:
            hint = nearest(key, known) or f"; the keys are {', '.join(known)}"
            if key in _KEYS:
                hint = "; move it above the first line in square brackets"
            elif isinstance(value, dict):
                hint = '; put a name that has a dot in quotes, as in [results."Lemma-4.1"]'
            yield ExpressionError(f"unknown key '{key}'{hint}", key=key)
        elif key == "rests_on":
            if not all(isinstance(used, str) for used in (value if isinstance(value, list) else [value])):
                yield ExpressionError('expected a list of results in quotes, as in ["Lemma 1"]', key=key)
        elif not isinstance(value, str):
            yield ExpressionError("expected a string in quotes", key=key)


def _bad_links(ledger: Ledger) -> Iterator[tuple[str, ExpressionError]]:
    """Each name in a `rests_on` that is no result, and the first circle, with the result that has it."""
    for source, entry in ledger.items():
        for used in (used for used in entry.rests_on if used not in ledger):
            others = (other for other in ledger if other != source)
            yield source, ExpressionError(f"there is no result '{used}'{nearest(used, others)}", key="rests_on")
    try:
        TopologicalSorter({source: entry.rests_on for source, entry in ledger.items()}).prepare()
    except CycleError as error:
        circle = error.args[1][::-1]
        yield circle[0], ExpressionError(f"this is a circle: {' rests on '.join(circle)}", key="rests_on")
