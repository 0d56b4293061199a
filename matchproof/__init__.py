"""Tells you what is true in a piece of ML theory.

docs/api.md lists what is public. The rest may change.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from matchproof.errors import InputError, MatchproofError, Mismatch
from matchproof.version import __version__ as __version__

if TYPE_CHECKING:
    from matchproof.check_claims import check, check_file, read_claims
    from matchproof.numerics.estimation.nuisance import Nuisance
    from matchproof.numerics.estimation.preflight.paired import preflight
    from matchproof.numerics.estimation.water_filling import water_fill
    from matchproof.property_tests.conformance import assert_matches
    from matchproof.reports.result import Result, Results
    from matchproof.run_recipe import RecipeResult, recipe

__all__ = [
    "InputError",
    "MatchproofError",
    "Mismatch",
    "Nuisance",
    "RecipeResult",
    "Result",
    "Results",
    "assert_matches",
    "check",
    "check_file",
    "preflight",
    "read_claims",
    "recipe",
    "water_fill",
]

# Loaded on first use, so that `matchproof --help` and every pytest run do not wait for NumPy.
_LAZY = {
    "Nuisance": "numerics.estimation.nuisance",
    "RecipeResult": "run_recipe",
    "Result": "reports.result",
    "Results": "reports.result",
    "assert_matches": "property_tests.conformance",
    "check": "check_claims",
    "check_file": "check_claims",
    "preflight": "numerics.estimation.preflight.paired",
    "read_claims": "check_claims",
    "recipe": "run_recipe",
    "water_fill": "numerics.estimation.water_filling",
}


def __getattr__(name: str) -> Any:
    if name in ("estimators", "strategies"):
        return import_module(f"{__name__}.{name}")
    if name in _LAZY:
        return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
    raise AttributeError(f"module 'matchproof' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
