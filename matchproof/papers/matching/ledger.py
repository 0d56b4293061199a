"""The list of results that the claims are about. It holds no verdict."""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Entry:
    """`source` is what its claims carry, and `rests_on` holds the sources of other entries.

    Only an open problem has `settled`, `model` and `still_open`. Only a result to show first has `advice`.
    """

    source: str
    name: str
    part: str
    rests_on: tuple[str, ...] = ()
    table_6: str = ""
    settled: str = ""
    model: str = ""
    still_open: str = ""
    advice: str = ""


def _read() -> dict[str, Entry]:
    tables = tomllib.loads(Path(__file__).with_name("ledger.toml").read_text(encoding="utf-8"))
    return {
        source: Entry(source, **table | {"rests_on": tuple(table.get("rests_on", ()))})
        for source, table in tables.items()
    }


LEDGER = _read()
