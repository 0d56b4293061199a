"""A pytest plugin that fails any import by this checkout of a package that benchmarks/gpu.py does not list.

Like a machine without them, it also hides the project's other dependencies from `find_spec`.
"""

import builtins
import importlib.util
import runpy
import sys

from places import ROOT

_MODULES = {"scikit-learn": "sklearn", "pillow": "PIL", "pytest-xdist": "xdist", "huggingface-hub": "huggingface_hub"}
_OWN = {path.stem for folder in ("tests/support", "benchmarks/training") for path in (ROOT / folder).glob("*.py")}
LISTED = {_MODULES.get(name, name) for name in runpy.run_path(str(ROOT / "benchmarks/gpu.py"))["PACKAGES"]}
# pytest's rewriting of assertions imports the last.
_ALLOWED = LISTED | _OWN | sys.stdlib_module_names | {"matchproof", "_pytest"}
_CHECKOUT = tuple(str(ROOT / folder) for folder in ("matchproof", "tests", "benchmarks"))
_import, _find_spec = builtins.__import__, importlib.util.find_spec


def _is_missing(name, asker):
    return name.partition(".")[0] not in _ALLOWED and asker.startswith(_CHECKOUT)


def _checked_import(name, globals=None, locals=None, fromlist=(), level=0):
    if not level and _is_missing(name, (globals or {}).get("__file__") or ""):
        raise ModuleNotFoundError(f"{globals['__file__']} imports {name}, which benchmarks/gpu.py does not list")
    return _import(name, globals, locals, fromlist, level)


def _checked_find_spec(name, package=None):
    return None if _is_missing(name, sys._getframe(1).f_code.co_filename) else _find_spec(name, package)


builtins.__import__, importlib.util.find_spec = _checked_import, _checked_find_spec
