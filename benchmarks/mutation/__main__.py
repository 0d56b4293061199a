"""Breaks a copy of the kernel in one place at a time, and lists each break that no test notices.

Needs mutmut, and a system with fork. Exits with 1 if survivors.toml does not explain exactly those that survive.
"""

import argparse
import compileall
import gc
import os
import pickle
import resource
import shutil
import signal
import sys
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from io import StringIO
from pathlib import Path
from py_compile import PycInvalidationMode
from tempfile import TemporaryDirectory
from typing import Any

import pytest
import tomli
from faults import Mutant, mutants

ROOT = Path(__file__).resolve().parents[2]
THEORY = Path("matchproof/theory")
# What a proof trusts beside the parser: the kernel, sizes, and the kernel's fields in the records of operators.
TRUSTED = ("kernel/[a-z]*.*", "sizes.py", "operators/arithmetic.py", "operators/scalars.py", "operators/matrices.py")
TRUSTED += ("operators/linear_algebra.py", "operators/vectors.py", "operators/blocks.py", "operators/spectra.py")
FILES = sorted(str(path.relative_to(ROOT / THEORY)) for files in TRUSTED for path in (ROOT / THEORY).glob(files))
TESTS_FOLDER = "tests/theory/kernel"
# These call the kernel directly, with no proof search, so that most take under a millisecond.
TESTS = ["test_kernel.py", "test_normal_forms.py", "test_meaning.py", "test_certificate_nodes.py", "test_stored.py"]
TESTS += ["test_opaque.py", "test_coordinates.py", "test_gradients_and_means.py", "test_lemma_certificates.py"]
TESTS += ["test_abstract_meaning.py", "test_foundation_statements.py"]
PYTEST = ["-q", "-p", "no:cacheprovider", "--disable-plugin-autoload", "--assert=plain", "--tb=no"]
# These do not import the kernel, so all of its mutants share them.
SHARED = ("matchproof.numerics", *(f"matchproof.theory.{name}" for name in ("language", "operators", "tree", "sizes")))
MEMORY = 4 << 30

Lines = set[tuple[str, int]]


@dataclass
class Test:
    module: str
    function: str
    parameters: dict[str, Any]
    seconds: float = 0
    lines: Lines | None = None

    def __call__(self) -> None:
        test = getattr(import_module(self.module), self.function)
        # The limit is on CPU time, so a busy machine kills no mutant.
        signal.setitimer(signal.ITIMER_PROF, 2 + 10 * self.seconds)
        test(**self.parameters)


def _forked(work: Callable[[], Any]) -> Any:
    """What the work returns in a child process, "failed" if it raises, or "timed out"."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            warnings.simplefilter("ignore", SyntaxWarning)
            resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
            signal.setitimer(signal.ITIMER_PROF, 20)
            with open(writer, "wb") as pipe, redirect_stdout(StringIO()):
                pickle.dump(work(), pipe)
        finally:
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as pipe:
        answer = pipe.read()
    timed_out = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGPROF
    return pickle.loads(answer) if answer else "timed out" if timed_out else "failed"


@contextmanager
def _traced() -> Iterator[Lines]:
    lines, files = set(), tuple(FILES)

    def note(frame: Any, *_: Any) -> Any:
        if frame.f_code.co_filename.endswith(files):
            lines.add((frame.f_code.co_filename, frame.f_lineno))
            return note
        return None

    sys.settrace(note)
    yield lines
    sys.settrace(None)


def _profile(test: Test) -> tuple[float, Lines]:
    start, test.seconds = time.process_time(), 60
    with _traced() as lines:
        test()
    return time.process_time() - start, lines


def _tests(files: list[str]) -> list[Test]:
    """Fastest first, each with the kernel's lines that it or its imports run."""
    tests = []

    class Collector:
        def pytest_itemcollected(self, item: Any) -> None:
            parameters = item.callspec.params if hasattr(item, "callspec") else {}
            tests.append(Test(item.module.__name__, item.originalname, parameters))

    with _traced() as imported, redirect_stdout(StringIO()) as output:
        status = pytest.main([*PYTEST, "--collect-only", *files], [Collector()])
    if status:
        sys.exit(output.getvalue())
    for test in tests:
        if isinstance(profile := _forked(partial(_profile, test)), str):
            sys.exit(f"{test.function} {test.parameters} {profile} with no mutant")
        test.seconds, test.lines = profile[0], profile[1] | imported
    return sorted(tests, key=lambda test: test.seconds)


def _forget(copy: Path, shared: tuple[str, ...]) -> None:
    """Unloads the copy's modules but the shared ones, so that each child imports them anew."""
    for name, module in list(sys.modules.items()):
        is_ours = str(getattr(module, "__file__", "")).startswith(str(copy))
        if is_ours and not any(name.startswith(kept) or kept.startswith(name) for kept in shared):
            del sys.modules[name]
    gc.freeze()


def _outcome(path: Path, mutant: Mutant, tests: list[Test]) -> str | int:
    """The outcome in words, or the position of the first test that fails."""
    if mutant.is_fact:
        # Only the tests of a fact's truth count, since a new fact is in no stored certificate.
        failed = pytest.main([*PYTEST, "-x", f"{TESTS_FOLDER}/test_rules.py", "-k", f"[{mutant.place}]"])
        return "failed" if failed == pytest.ExitCode.TESTS_FAILED else "survived"
    try:
        compile(mutant.text, path, "exec")
    except SyntaxError:
        return "not Python"
    changed = {(str(path), line) for line in mutant.lines}
    for position, test in enumerate(tests):
        try:
            if not changed.isdisjoint(test.lines):
                test()
        except (Exception, pytest.fail.Exception):
            return position
    return "survived"


def _outcomes(copy: Path, options: argparse.Namespace) -> Iterator[tuple[str, str]]:
    for folder in ("matchproof", "tests"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    # By hash, so that the bytecode of the original never stands in for a mutant.
    compileall.compile_dir(copy, quiet=1, invalidation_mode=PycInvalidationMode.CHECKED_HASH)
    sys.dont_write_bytecode, sys.path[:0] = True, [str(copy), str(copy / TESTS_FOLDER), str(copy / "tests/support")]
    os.chdir(copy)
    tests = _tests([f"{TESTS_FOLDER}/{name}" for name in options.tests])
    for path in (copy / THEORY / name for name in options.files):
        original, made = path.read_bytes(), mutants(path)
        made = {name: mutant for name, mutant in made.items() if options.only is None or name in options.only}
        places = {(mutant.place * mutant.is_fact, mutant.is_fact) for mutant in made.values()}
        if any(is_fact for _, is_fact in places):
            # Loads the libraries once.
            import_module("test_rules")
        _forget(copy, SHARED if path.parent.name == "kernel" else ())
        for control in (Mutant(place, "", "", range(len(original)), is_fact) for place, is_fact in places):
            if (outcome := _forked(partial(_outcome, path, control, tests))) != "survived":
                sys.exit(f"the tests of {control.place or path.name} {outcome} with no mutant")
        for name, mutant in made.items():
            path.write_text(mutant.text, encoding="utf-8")
            outcome = _forked(partial(_outcome, path, mutant, tests))
            # A quick test that killed one mutant is likely to kill its neighbour.
            if isinstance(outcome, int) and tests[outcome].seconds < 0.1:
                tests.insert(0, tests.pop(outcome))
            yield name, "failed" if isinstance(outcome, int) else outcome
        path.write_bytes(original)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", default=FILES, help=f"what to mutate (default: {' '.join(FILES)})")
    parser.add_argument("--tests", nargs="+", default=TESTS, help=f"files in {TESTS_FOLDER}, with no fixtures")
    parser.add_argument("--only", type=Path, help="the output of an earlier run: try only its survivors")
    options = parser.parse_args()
    if unknown := set(options.files) - set(FILES):
        parser.error(f"this is no trusted file: {min(unknown)}")
    options.only = options.only and options.only.read_text(encoding="utf-8").splitlines()
    return options


def main() -> int:
    options, counts = _arguments(), Counter()
    listed = tomli.loads(Path(__file__).with_name("survivors.toml").read_text(encoding="utf-8"))
    kinds = {name: kind for kind, groups in listed.items() for group in groups for name in group["mutants"]}
    with TemporaryDirectory() as folder:
        for name, outcome in _outcomes(Path(folder).resolve(), options):
            kind = kinds.pop(name, None)
            if outcome == "survived":
                outcome = kind or "unexplained"
            elif kind:
                outcome = "wrongly listed"
            counts[outcome] += 1
            if outcome in ("unexplained", "wrongly listed"):
                print(name if kind is None else f"listed, but killed: {name}", flush=True)
        os.chdir(ROOT)
    stems = tuple(f"{Path(name).stem}." for name in options.files)
    for name in kinds:
        if options.only is None and name.startswith(stems):
            counts["wrongly listed"] += 1
            print(f"listed, but no mutant: {name}")
    tally = ", ".join(f"{count} {outcome}" for outcome, count in counts.most_common())
    print(f"{counts.total()} mutants in {sum(os.times()[:4]):.0f} CPU seconds: {tally}")
    return int(bool(counts["unexplained"] or counts["wrongly listed"]))


if __name__ == "__main__":
    sys.exit(main())
