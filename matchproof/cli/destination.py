"""Where an estimate may be saved."""

from pathlib import Path

from matchproof.errors import InputError
from matchproof.tables.files import Sheet


def check_destination(out: Path, sheets: tuple[Sheet, Sheet]) -> None:
    """Fails before the work is done, and never lets a slip of the hand replace the data."""
    if out.is_dir() or not out.parent.is_dir():
        cause = "it is a folder" if out.is_dir() else "its folder does not exist"
        raise InputError(f"{out}: cannot be written: {cause}")
    sources = [Path(name) for sheet in sheets for name in (sheet.path, sheet.path.rpartition(":")[0]) if name]
    if out.exists() and any(source.exists() and out.samefile(source) for source in sources):
        raise InputError(f"{out}: is one of the inputs; choose another name, such as nuisance.safetensors")
