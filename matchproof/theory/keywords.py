"""Claims as Python callers give them. Every fault becomes an InputError with its place and cause."""

from collections.abc import Mapping
from typing import Any

from matchproof.errors import InputError
from matchproof.theory.citations import checked_claim
from matchproof.theory.language.claim import Claim
from matchproof.theory.language.files import Problem
from matchproof.theory.language.spelling import ExpressionError

_MAX_NESTING = 6


def _plain(value: Any, depth: int = 0) -> Any:
    """A copy made of what TOML would give, so that it can be stored, and the caller's later changes do not reach it."""
    if isinstance(value, Mapping) and depth < _MAX_NESTING:
        return {str(key): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple) and depth < _MAX_NESTING:
        return [_plain(item, depth + 1) for item in value]
    return str(value) if isinstance(value, str) else value


def located(caller: str, error: ExpressionError) -> InputError:
    column = None if error.offset is None else error.offset + 1
    return InputError(str(Problem(caller, error.cause, key=error.key, column=column, text=error.text)))


def read_claim(caller: str, keys: Mapping[str, Any], claim_id: str = "claim") -> Claim:
    """The claim that keyword arguments state. A key whose value is None counts as absent."""
    try:
        return checked_claim(claim_id, _plain({key: value for key, value in keys.items() if value is not None}))
    except ExpressionError as error:
        raise located(caller, error) from None


def read_setting(caller: str, keys: Mapping[str, Any], show: str = "0 == 0") -> Claim:
    """A claim's variables, definitions and assumptions, with `show` in place of what it states."""
    return read_claim(caller, {**keys, "show": show, "steps": None, "given": None, "use": None})
