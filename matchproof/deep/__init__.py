"""The penalty, diagnostics and training. The only part that needs torch, which is loaded on first use."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matchproof.deep.denoising.model import denoised
    from matchproof.deep.diagnostics.drift import directional_drift, trajectory_tdi
    from matchproof.deep.diagnostics.jacobian import deployment_drift, jacobian_norm
    from matchproof.deep.diagnostics.layout import class_layout_tdi, style_tdi
    from matchproof.deep.estimators.attacks import Attacks, Gradients
    from matchproof.deep.estimators.layers import LayerGrams
    from matchproof.deep.penalty.jacobian import Penalty, capped
    from matchproof.deep.penalty.matched import Matched

__all__ = [
    "Attacks",
    "Gradients",
    "LayerGrams",
    "Matched",
    "Penalty",
    "capped",
    "class_layout_tdi",
    "denoised",
    "deployment_drift",
    "directional_drift",
    "jacobian_norm",
    "style_tdi",
    "trajectory_tdi",
]

_LAZY = {
    "Attacks": "estimators.attacks",
    "Gradients": "estimators.attacks",
    "LayerGrams": "estimators.layers",
    "Matched": "penalty.matched",
    "Penalty": "penalty.jacobian",
    "capped": "penalty.jacobian",
    "denoised": "denoising.model",
    "directional_drift": "diagnostics.drift",
    "trajectory_tdi": "diagnostics.drift",
    "class_layout_tdi": "diagnostics.layout",
    "deployment_drift": "diagnostics.jacobian",
    "jacobian_norm": "diagnostics.jacobian",
    "style_tdi": "diagnostics.layout",
}
_HOW_TO_INSTALL = 'training needs torch and scikit-learn: in the matchproof folder, run pip install ".[deep]"'


def _missing(*packages: str) -> str | None:
    """How to install what training needs, if any of it is absent."""
    return _HOW_TO_INSTALL if any(find_spec(name) is None for name in packages) else None


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'matchproof.deep' has no attribute {name!r}")
    if advice := _missing("torch"):
        raise ImportError(advice)
    return getattr(import_module(f"{__name__}.{_LAZY[name]}"), name)
