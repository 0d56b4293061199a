"""Ceilings on memory and processor time, for work on data that cannot be trusted."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

MAX_MEMORY = 2**31
_USAGE = Path("/proc/self/statm")


@contextmanager
def limited_memory() -> Iterator[None]:
    """Lets the process grow by at most MAX_MEMORY inside. Only Linux counts mapped memory towards the limit."""
    if sys.platform != "linux" or not _USAGE.exists():
        yield
        return
    import resource

    ceiling = int(_USAGE.read_text().split()[5]) * resource.getpagesize() + MAX_MEMORY
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (soft if 0 <= soft < ceiling else ceiling, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


@contextmanager
def limited_time(seconds: float, error: Exception) -> Iterator[None]:
    """Raises the error inside, in the main thread, once the process has computed for this long. Waiting for a busy
    machine does not count. Windows has no such clock."""
    if sys.platform == "win32":
        yield
        return

    def stop(*_: object) -> None:
        raise error

    def dropped(_: object) -> None:
        """Has the error raised again: one that is raised inside a finaliser goes no further."""
        signal.setitimer(signal.ITIMER_PROF, 0.01)

    handler, hook = signal.signal(signal.SIGPROF, stop), sys.unraisablehook
    try:
        sys.unraisablehook = lambda lost: (dropped if lost.exc_value is error else hook)(lost)
        signal.setitimer(signal.ITIMER_PROF, min(seconds, 1e6))
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
        sys.unraisablehook = hook
