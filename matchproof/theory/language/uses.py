"""The claims that a claim names in `use`. Its table carries them along, to be checked and replayed alone."""

from collections.abc import Mapping
from typing import Any

from matchproof.theory.language.spelling import ExpressionError

# The keys that decide a verdict.
MATHEMATICS = ("let", "random", "define", "assume", "steps", "given", "use", "show")
MAX_LEMMAS = 50

Table = Mapping[str, Any]


def named(table: Table) -> list[str]:
    """The names in `use`, each once. What is no name is left for the parser to refuse."""
    value = table.get("use", [])
    return list(
        dict.fromkeys(name for name in (value if isinstance(value, list) else [value]) if isinstance(name, str))
    )


def reached(claim_id: str, table: Table, claims: Mapping[str, Any]) -> dict[str, Table]:
    """The claims that this one uses, directly or not, each after those that it uses itself."""
    found: dict[str, Table] = {}

    def visit(path: tuple[str, ...], current: Table) -> None:
        for name in (name for name in named(current) if isinstance(claims.get(name), Mapping) and name not in found):
            if name in path:
                circle = " uses ".join(f"'{each}'" for each in (*path[path.index(name) :], name))
                raise ExpressionError(f"these claims use each other in a circle: {circle}", key="use")
            if len(found) + len(path) > MAX_LEMMAS:
                raise ExpressionError(f"a claim may rest on at most {MAX_LEMMAS} others", key="use")
            visit((*path, name), claims[name])
            found[name] = {key: value for key, value in claims[name].items() if key in (*MATHEMATICS, "title")}

    visit((claim_id,), table)
    return found


def with_lemmas(claim_id: str, table: Table, claims: Mapping[str, Any]) -> Table:
    """The table with a key `lemmas` that holds the claims which it uses, if it uses any of these."""
    lemmas = reached(claim_id, table, claims)
    return {**table, "lemmas": lemmas} if lemmas else table
