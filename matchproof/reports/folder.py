"""A report's folder. It holds one whole report, and loses no file of the user's."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from matchproof import console, writing
from matchproof.errors import InputError, InternalError
from matchproof.reports import document
from matchproof.reports.record import Record

FIGURES, UNFINISHED = "report-figures", "unfinished.json"
_FRAGMENT = b"matchproof report, format"
# What every release has written into each file.
_MARKS = {
    "report.json": b'"matchproof"',
    UNFINISHED: b'"matchproof"',
    "index.html": b"<title>matchproof: ",
    "report.md": _FRAGMENT,
    "report.tex": _FRAGMENT,
    "report.pdf": _FRAGMENT,
}


def prepare(folder: Path) -> None:
    """Fails before the work is done rather than after."""
    writing.make_folder(folder)
    writing.sweep(folder)


def _is_foreign(path: Path) -> bool:
    """A draft's own folder may well hold a report.tex or an index.html."""
    with suppress(OSError):
        return path.is_file() and _MARKS[path.name] not in path.read_bytes()
    return False


def _copied_aside(path: Path) -> dict[Path, writing.Content]:
    """For the files whose names other programs rely on."""
    if not _is_foreign(path):
        return {}
    aside = next(free for k in count(1) if not (free := path.with_stem(f"{path.stem}-kept-{k}")).exists())
    console.say([f"{path} was not written by matchproof, so it is kept as {aside.name}."])
    return {aside: path.read_bytes()}


def _rendered(record: Record, folder: Path) -> tuple[dict[Path, writing.Content], InternalError | None]:
    """A fault in making the PDFs does not cost the other files."""
    from matchproof.reports import content, model
    from matchproof.reports.formats import latex, markdown, page, pdf

    composed, fault = content.compose(record), None
    figures = [figure for figure in model.walk(composed.blocks) if isinstance(figure, model.Figure)]
    files: dict[Path, writing.Content] = {
        folder / "report.json": document.dumps(record),
        folder / "index.html": page.render(composed),
        folder / "report.md": markdown.render(composed),
        folder / "report.tex": latex.render(composed),
        **{folder / FIGURES / f"{figure.name}.svg": figure.svg for figure in figures},
    }
    try:
        files |= {folder / FIGURES / f"{figure.name}.pdf": pdf.of_figure(figure) for figure in figures}
        files[folder / "report.pdf"] = pdf.render(composed)
    except InternalError as error:
        fault = error
    if figures:
        prepare(folder / FIGURES)
    return files, fault


def keep_unfinished(record: Record, folder: Path) -> None:
    """Saves the evidence of a command that could not end, if there is room, beside the last whole report."""
    path = folder / UNFINISHED
    with suppress(InputError):
        writing.replace_together(folder, _copied_aside(path) | {path: document.dumps(record)})
        console.say([f"What had finished is in {path}."])


def write(record: Record, folder: Path) -> Path:
    try:
        files, fault = _rendered(record, folder)
        for path in (folder / "report.md", folder / "report.tex", folder / "report.pdf"):
            if path in files and _is_foreign(path):
                del files[path]
                console.say([f"{path} was not written by matchproof, so it is kept. Move it, or use another folder."])
        copies = _copied_aside(folder / "report.json") | _copied_aside(folder / "index.html")
        writing.replace_together(folder, copies | files)
    except BaseException:
        keep_unfinished(record, folder)
        raise
    for outdated in (folder / UNFINISHED, folder / "report.pdf"):
        if outdated not in files and not _is_foreign(outdated):
            with suppress(OSError):
                outdated.unlink()
    if fault:
        raise fault
    return folder / "index.html"
