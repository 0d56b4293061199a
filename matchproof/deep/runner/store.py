"""The files of a run folder. Each is written whole or not at all, carries a version, and is never a pickle."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from matchproof import console, writing
from matchproof.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

FORMAT_VERSION = 1


def slug(text: str) -> str:
    return re.sub(r"[^\w.]+", "-", text).strip("-")


def _replace(path: Path, content: writing.Content) -> None:
    try:
        writing.make_folder(path.parent)
        writing.replace(path, content)
    except InputError as error:
        raise InputError(f"{error}. What has finished is kept; run the command again") from None


def _checked(path: Path, content: Any) -> dict[str, Any]:
    if not isinstance(content, dict) or not isinstance(version := content.pop("format_version", None), int):
        raise ValueError("it has no format version")
    if version > FORMAT_VERSION:
        raise InputError(f"{path} has format {version}, which needs a newer matchproof")
    return content


def _set_aside(path: Path, error: Exception) -> None:
    aside = path.with_name(f"{path.name}.damaged")
    console.say([f"{path} is damaged ({str(error)[:80]}). It is kept as {aside.name}, and left out."])
    path.replace(aside)


def write(path: Path, content: Mapping[str, Any]) -> None:
    text = json.dumps({"format_version": FORMAT_VERSION, **content}, ensure_ascii=False)
    _replace(path, text + "\n")


def read(path: Path) -> dict[str, Any] | None:
    """The file's content, or None if it is absent or damaged, so that its work is done again."""
    try:
        return _checked(path, json.loads(path.read_bytes()))
    except FileNotFoundError:
        return None
    except InputError:
        raise
    except ValueError as error:
        _set_aside(path, error)
        return None


def write_tensors(path: Path, tensors: Mapping[str, "Tensor"], about: Mapping[str, Any] | None = None) -> None:
    from safetensors import SafetensorError
    from safetensors.torch import save_file

    header = {"matchproof": json.dumps({"format_version": FORMAT_VERSION, **(about or {})})}
    own = {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}

    def save(partial: Path) -> None:
        try:
            save_file(own, partial, header)
        except SafetensorError as error:
            raise OSError(str(error)) from None

    _replace(path, save)


def read_tensors(path: Path) -> tuple[dict[str, "Tensor"], dict[str, Any]] | None:
    from safetensors import SafetensorError, safe_open

    if not path.exists():
        return None
    try:
        with safe_open(path, "pt") as file:
            about = _checked(path, json.loads((file.metadata() or {}).get("matchproof", "null")))
            return {name: file.get_tensor(name) for name in file.keys()}, about  # noqa: SIM118
    except InputError:
        raise
    except (SafetensorError, ValueError) as error:
        _set_aside(path, error)
        return None
