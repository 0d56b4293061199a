"""Jobs for tests of the workers. A worker imports this module, so it loads nothing heavy."""

import ctypes
import os
import time
from itertools import repeat
from pathlib import Path
from unittest.mock import patch


def block():
    """Sleeps in C and keeps the interpreter's lock, as a stuck solver may."""
    ctypes.PyDLL(None).sleep(600)


def compute():
    """Computes in C for ever and keeps the interpreter's lock, as a stuck solver may."""
    any(repeat(False))


def spin():
    yield "so far"
    compute()


def wait(seconds):
    time.sleep(seconds)
    yield "done"


def hang(mark=None):
    yield "so far"
    if mark:
        Path(mark).write_text(str(os.getpid()))
    block()


def chatter():
    while True:
        yield "more"


def crash():
    yield "so far"
    os._exit(1)


def die(_):
    yield os._exit(1)


def fail():
    yield 1 / 0


def identify():
    yield os.getpid()


def meet(mine, theirs):
    """Ends only if the other job runs at the same time."""
    mine.touch()
    while not theirs.exists():
        time.sleep(0.01)
    yield os.getpid()


def sabotaged(target, mark, hangs, *arguments):
    """The examination of a claim, in which one function hangs or raises. No proof of the claim itself is found."""
    from matchproof.checking import batch
    from matchproof.theory.search.proof import NoProof

    def broken(*_, **__):
        mark.touch()
        return compute() if hangs else 1 / 0

    with patch("matchproof.checking.examination.prove", side_effect=NoProof("withheld")), patch(target, broken):
        yield from batch._examine(*arguments)


def crash_once(mark):
    yield "so far"
    if not mark.exists():
        mark.touch()
        os._exit(1)
    yield "done"


def stuck_at(stuck, mark, claim_id, *arguments):
    """The examination of a claim, unless it is the one that hangs."""
    from matchproof.checking import batch

    if claim_id == stuck:
        Path(mark).write_text(str(os.getpid()))
        block()
    yield from batch._examine(claim_id, *arguments)
