import gc
import json
import os
import subprocess
import sys

import pytest
from places import ROOT

# The tests already fill the cores, and threads that wait for each other slow small arrays many times over.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(name, "1")


def pytest_collection_modifyitems(items):
    """The longest test starts first, so that it does not run on alone at the end."""
    items.sort(key=lambda item: item.name != "test_the_whole_report")


def pytest_collection_finish():
    """Each full collection of garbage would walk all of torch and transformers."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def device():
    """For the tests marked `gpu`: a GPU, or the device that MATCHPROOF_TEST_DEVICE names, which must then work.

    `pretend cuda:1` and `pretend mps:0` are those of pretend_gpu.py. They change torch for the rest of the process.
    """
    pytest.importorskip("torch", reason="needs the deep extra")
    from matchproof.deep.runner import devices

    name = os.environ.get("MATCHPROOF_TEST_DEVICE")
    if not name and devices.resolved("auto") == "cpu":
        pytest.skip("needs a GPU")
    if name and name.startswith("pretend "):
        import pretend_gpu

        name = str(pretend_gpu.install(name.removeprefix("pretend ")))
    return devices.choose_device(name or "auto")


@pytest.fixture(scope="session")
def cli():
    """Runs the real command. `.document` is its JSON output, if it was asked for."""

    def run(*arguments, cwd=None, prelude=""):
        here = f"import sys; sys.path.insert(0, {str(ROOT)!r})"
        code = f"{here}\n{prelude}\nfrom matchproof.cli import main\nraise SystemExit(main())"
        command = [sys.executable, "-c", code, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=cwd, check=False)
        assert "Traceback" not in done.stderr, done.stderr
        done.document = json.loads(done.stdout) if "--json" in arguments and done.stdout else None
        return done

    return run


@pytest.fixture
def command(capfd, monkeypatch, tmp_path):
    """As `cli`, but in this process, whose libraries and workers are already loaded."""
    from matchproof.cli import main

    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        capfd.readouterr()
        done = subprocess.CompletedProcess(arguments, main(list(map(str, arguments))), *capfd.readouterr())
        assert "Traceback" not in done.stderr, done.stderr
        done.document = json.loads(done.stdout) if "--json" in arguments and done.stdout else None
        return done

    return run


@pytest.fixture
def unhurried(monkeypatch):
    """Options for `command`: the work of the default time limit, and a clock that a busy machine cannot reach."""
    from matchproof.checking import batch

    monkeypatch.setattr(batch, "MAX_WORK", 10 * batch.WORK_PER_SECOND)
    return "--json", "--no-advice", "--timeout", "60"


@pytest.fixture
def write(tmp_path):
    def saved(text, name="claims.toml"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return saved
