"""From a setting to a data set."""

from collections.abc import Callable
from typing import TypeVar

from matchproof.deep.runner.design import Setting

T = TypeVar("T")


def data_set(setting: Setting, load: Callable[..., T], invent: Callable[..., T], *arguments: object) -> T:
    """The data from the setting's folder, or invented if it has none. The paper's scale prefers the paper's set."""
    return load(setting.data, *arguments, papers=setting.scale == "paper") if setting.data else invent(*arguments)
