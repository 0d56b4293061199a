"""A job's time limit counts processor time, so that a busy machine does not change what the job finds."""

import faulthandler
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A job that hangs without computing is stopped after this many times its limit, and these seconds more.
PATIENCE, MARGIN = 20, 5.0
# How long after that a worker ends itself, if its parent is not there to do it.
GRACE = 2.0
# The exit status of a worker that has used up its time.
OUT_OF_TIME = 124 if sys.platform == "win32" else -signal.SIGVTALRM
# The timers hold no more seconds than this on every system.
_LONGEST = 1e6
_POLL = 0.02


def longest_wait(limit: float) -> float:
    return PATIENCE * limit + MARGIN


@contextmanager
def after_computing(seconds: float, action: Callable[[], object]) -> Iterator[None]:
    """Inside, another thread takes the action once the process has computed for this long."""
    end, left = time.process_time() + seconds, threading.Event()

    def watch() -> None:
        while not left.wait(max(end - time.process_time(), _POLL)):
            if time.process_time() >= end:
                action()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        left.set()
        watcher.join()


@contextmanager
def limited(seconds: float | None) -> Iterator[None]:
    """Inside, the process ends itself at its limit, even in native code that keeps the interpreter's lock."""
    if seconds is None or longest_wait(seconds) > _LONGEST:
        yield
        return
    with open(os.devnull, "wb") as nowhere, _ending_after(seconds):
        faulthandler.dump_traceback_later(longest_wait(seconds) + GRACE, exit=True, file=nowhere)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()


@contextmanager
def _ending_after(seconds: float) -> Iterator[None]:
    if sys.platform == "win32":
        # Windows has no such timer. Native code that keeps the lock there is left to the wall clock.
        with after_computing(seconds, lambda: os._exit(OUT_OF_TIME)):
            yield
        return
    # This timer leaves out the system's time. The one that counts it is left for a job's own ceilings.
    signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
