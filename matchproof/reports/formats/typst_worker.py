"""Runs Typst in a worker. It heeds no Ctrl-C, and out of memory it ends its whole process."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from matchproof.checking import workers
from matchproof.errors import InternalError


def _compile(main: Path) -> Iterator[bytes]:
    import typst

    # Tags would triple the size of a long report. The page is the form for screen readers.
    yield typst.compile(main, format="pdf", pdf_tags=False)


def compiled(source: str) -> bytes:
    # Typst can read only what is in the source's folder.
    with tempfile.TemporaryDirectory() as root:
        (main := Path(root, "main.typ")).write_bytes(source.encode())
        (done,) = workers.run([workers.Job(_compile, (main,))], keep=True)
    if done.fault or done.stopped:
        raise InternalError(f"Typst could not make a PDF: {done.fault or done.stopped}")
    return done.values[0]
