"""Small changes to a claim. A checker that is worth trusting refutes those that are false and proves none of them."""

import re
from collections.abc import Iterator
from contextlib import suppress

from matchproof.theory.language.claim import Claim, Table, parse_claim, texts
from matchproof.theory.language.spelling import ExpressionError

# What to look for, and what to put in its place.
_EDITS = {
    "sign": ((r" \+ ", " - "), (r" - ", " + ")),
    "exponent": ((r"\*\*2\b", "**3"), (r"\*\*3\b", "**2"), (r"\*\*4\b", "**3")),
    "constant": ((r"(?<![\w.*])2\*", "3*"), (r"(?<![\w.*])3\*", "4*"), (r"== 0\b", "!= 0")),
    "relation": ((r"<=", ">="), (r">=", "<="), (r"<=", "<"), (r">=", ">"), (r" > ", " < ")),
    "scale": ((r"== (?!0\b)", "== 2*"),),
}


def mutants(claim: Claim) -> Iterator[tuple[str, Claim]]:
    """The claim with one small change each, described by kind and place. Each keeps the original's steps."""
    for description, table in _changes(claim.table, {node.label for node in claim.nodes}):
        with suppress(ExpressionError):
            yield (
                description,
                parse_claim(claim.id, {key: value for key, value in table.items() if key != "expect"}),
            )


def _changes(table: Table, used: set[str | None]) -> Iterator[tuple[str, Table]]:
    assumptions = texts(table, "assume")
    for k, assumption in enumerate(assumptions):
        yield f"dropped: {assumption}", {**table, "assume": assumptions[:k] + assumptions[k + 1 :]}
    for description, text in _edited(table["show"]):
        yield description, {**table, "show": text}
    for name, formula in table.get("define", {}).items():
        for description, text in _edited(str(formula)) if name in used else ():
            yield f"{description} (in {name})", {**table, "define": {**table["define"], name: text}}


def _edited(text: str) -> Iterator[tuple[str, str]]:
    for kind, edits in _EDITS.items():
        for pattern, replacement in edits:
            for match in re.finditer(pattern, text):
                changed = text[: match.start()] + replacement + text[match.end() :]
                yield f"{kind}: {changed}", changed
