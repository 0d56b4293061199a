"""Every way in which a command can end, as a message and an exit status."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from matchproof import console
from matchproof.errors import InputError, InternalError


class _Terminated(KeyboardInterrupt):
    pass


@contextmanager
def _terminating_like_ctrl_c() -> Iterator[None]:
    """Treats SIGTERM as Ctrl-C. `timeout`, Docker and Slurm send it, and it would skip all cleaning up."""

    def stop(*_: object) -> None:
        raise _Terminated

    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _failed(status: int, message: str) -> int:
    with suppress(OSError):
        console.progress("")
        console.say([f"matchproof: {message}"] * bool(message))
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try again at exit, and print that it failed.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status


def status_of(command: Callable[[], int]) -> int:
    try:
        with _terminating_like_ctrl_c():
            status = command()
            sys.stdout.flush()
        return status
    except InputError as error:
        return _failed(2, str(error))
    except InternalError as error:
        return _failed(3, f"INTERNAL ERROR: {error}")
    except KeyboardInterrupt as error:
        return _failed(143 if isinstance(error, _Terminated) else 130, "interrupted")
    except BrokenPipeError:
        return _failed(141, "")
    except OSError as error:
        return _failed(2, f"{error.filename or 'input or output failed'}: {error.strerror or error}")
    except MemoryError:
        return _failed(2, "out of memory; close other programs, or give a smaller input")
    except Exception:
        # Python's own status for this is 1, which here means that a claim is false.
        return _failed(3, f"INTERNAL ERROR, please report it: {traceback.format_exc().rstrip()}")
