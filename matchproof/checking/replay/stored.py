"""Reads report.json as far as its list of claims."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matchproof.checking.replay.ceilings import limited_memory
from matchproof.errors import InputError
from matchproof.reading import read_text
from matchproof.version import __version__

NEWEST_FORMAT = 1
MAX_BYTES = 200_000_000
MAX_CLAIMS = 100_000


class NotConfirmed(Exception):
    """The stored evidence does not give what the report says. The message is the cause."""


@dataclass(frozen=True)
class Entry:
    """One claim of a report as JSON text, with an id and a verdict that are fit to print."""

    id: str
    verdict: str
    text: str


def read_report(path: Path) -> tuple[list[Entry], str]:
    """The claims of a report, given its report.json or its folder, and the JSON of its standings if it has any."""
    try:
        path = path / "report.json" if path.is_dir() else path
        with limited_memory():
            document = json.loads(read_text(path, MAX_BYTES), object_pairs_hook=_without_repeats)
            return [_entry(k, entry) for k, entry in enumerate(_claims(document), 1)], _standings(document)
    except OSError as error:
        cause = f"cannot be read: {error.strerror}"
    except json.JSONDecodeError as error:
        hint = {".toml": "; to check a claim file, run matchproof check", ".html": "; give report.json"}
        cause = f"not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}{hint.get(path.suffix, '')}"
    except InputError as error:
        cause = str(error)
    except (ValueError, RecursionError, MemoryError):
        cause = "is not a report: a value is too large or nested too deeply"
    raise InputError(f"{path}: {cause}")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON object as a dict, unless a key repeats: a person would read the first value, and replay the last."""
    table = dict(pairs)
    if len(table) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise InputError(f"is ambiguous: one object has the key {key[:60]!r} twice")
    return table


def _claims(document: Any) -> list[Any]:
    version = document.get("format_version") if isinstance(document, dict) else None
    if type(version) is not int or version < 1:
        raise InputError("is not a matchproof report: it has no format_version, a whole number from 1")
    if version > NEWEST_FORMAT:
        raise InputError(
            f"has format_version {version}, but matchproof {__version__} reads only up to {NEWEST_FORMAT}; "
            "upgrade matchproof"
        )
    if not isinstance(document.get("claims"), list):
        raise InputError("is not a matchproof report: it has no list of claims")
    if len(document["claims"]) > MAX_CLAIMS:
        raise InputError(f"holds more than {MAX_CLAIMS:,} claims")
    return document["claims"]


def _standings(document: dict[str, Any]) -> str:
    ledger, summary = document.get("ledger"), document.get("summary")
    has_any = ledger or (isinstance(summary, dict) and "statements" in summary)
    return json.dumps({"ledger": ledger, "summary": summary}) if has_any else ""


def _entry(position: int, entry: Any) -> Entry:
    def shown(key: str, otherwise: str) -> str:
        value = entry.get(key) if isinstance(entry, dict) else None
        return value if isinstance(value, str) else otherwise

    return Entry(shown("id", f"(claim {position})"), shown("verdict", "?"), json.dumps(entry))
