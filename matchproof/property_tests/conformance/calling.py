"""Which of a claim's values go to which of a function's parameters."""

import inspect
from collections.abc import Callable
from inspect import Parameter
from typing import Any

from matchproof.errors import InputError
from matchproof.theory.language.claim import Claim
from matchproof.theory.language.spelling import canonical, nearest

_POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
_STARRED = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def caller(function: Callable[..., Any], claim: Claim) -> Callable[[dict[str, Any]], Any]:
    """A call of the function by name or, if it uses none of the claim's names, in the order of `let`."""
    if not callable(function):
        raise InputError(f"assert_matches: expected a function first, not {type(function).__name__}")
    variables = [variable.name for variable in claim.variables]
    known = {canonical(name): name for name in (*variables, *claim.sizes)}
    try:
        # A torch module's own signature is (*args, **kwargs).
        signature = inspect.signature(getattr(function, "forward", function))
    except (TypeError, ValueError):
        return lambda values: function(*(values[name] for name in variables))
    parameters = [p for p in signature.parameters.values() if p.kind not in _STARRED]
    kinds = {p.kind for p in signature.parameters.values()}
    named = {p.name: known[canonical(p.name)] for p in parameters if canonical(p.name) in known}
    needed = [p for p in parameters if p.default is p.empty]
    in_order = sum(p.kind in _POSITIONAL for p in needed)
    if not named and (in_order == len(variables) == len(needed) or (Parameter.VAR_POSITIONAL in kinds and not needed)):
        return lambda values: function(*(values[name] for name in variables))
    for p in needed:
        if p.name not in named:
            raise InputError(
                f"assert_matches: the function's parameter '{p.name}' is not a variable or a size of the claim"
                f"{nearest(p.name, known.values()) or '.'} Those are: {', '.join(known.values())}"
            )
    leading = [named.pop(p.name) for p in needed if p.kind is Parameter.POSITIONAL_ONLY]
    if Parameter.VAR_KEYWORD in kinds:
        named |= {name: name for name in variables if name not in (*leading, *named.values())}
    return lambda values: function(*(values[name] for name in leading), **{p: values[n] for p, n in named.items()})
