"""benchmarks/gpu.py, and the GPU tests on a pretend GPU."""

import json
import os
import runpy
import subprocess
import sys

import pytest
from places import ROOT

torch = pytest.importorskip("torch", reason="needs the deep extra")

COMMAND = runpy.run_path(str(ROOT / "benchmarks/gpu.py"))["main"].__globals__
# What a stock image for PyTorch on CUDA holds, of the packages that this project could want.
ON_THE_MACHINE = {
    *("accelerate", "filelock", "h5py", "huggingface-hub", "hypothesis", "jinja2", "lightning", "matplotlib", "numpy"),
    *("pandas", "peft", "pillow", "pytest", "pytest-xdist", "safetensors", "scikit-learn", "scipy", "sympy"),
    *("tokenizers", "torch", "transformers"),
}


def python(*arguments, **variables):
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(map(str, (ROOT, ROOT / "tests" / "support"))),
        **variables,
    }
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, encoding="utf-8", check=False)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "chosen"), [("cuda:1", "not T1"), ("mps:0", "generator or estimator or diagnostic")])
def test_the_gpu_tests_pass_on_a_pretend_gpu_with_only_the_listed_packages(name, chosen):
    """T1 is left out: it is slow, and uses the device only to compute features."""
    pytest.importorskip("peft")
    options = "-q", "--tb=short", "-p", "listed_imports", "-p", "no:cacheprovider", "-k", chosen
    done = python("-m", "pytest", "tests/deep/test_gpu.py", *options, MATCHPROOF_TEST_DEVICE=f"pretend {name}")
    assert done.returncode == 0 and " passed" in done.stdout, done.stdout + done.stderr


RULES = """
import numpy as np, pretend_gpu, pytest, torch
device = pretend_gpu.install("cuda:1")
x, layer = torch.ones(2, 3, device=device), torch.nn.Linear(3, 3)
broken = [
    lambda: x + torch.ones(3), lambda: layer(x), lambda: torch.cat([x, x.cpu()]), lambda: torch.zeros(()).add_(x.sum()),
    lambda: torch.ones(3)[x.long()], lambda: x.numpy(), lambda: np.asarray(x), lambda: x.double(),
    lambda: torch.rand(3, device=device, generator=torch.Generator()), lambda: torch.ones(3, device="cuda"),
    lambda: torch.rand(3, generator=torch.Generator(device)),
]
for action in broken:
    with pytest.raises((RuntimeError, TypeError), match="device|NumPy|float64|another GPU"):
        action()
state = torch.get_rng_state()
torch.nn.functional.dropout(x)
assert torch.equal(state, torch.get_rng_state())
layer.to(device)(x[torch.tensor([0])] * torch.tensor(2.0)).sum().backward()
assert layer.weight.grad.device == device and layer.weight.grad.cpu().numpy().tolist() == [[2] * 3] * 3

import listed_imports, runpy, sys
import matchproof.papers.matching.digits.training
import matchproof.papers.matching.blocks.t1, matchproof.papers.matching.digits.experiment
sys.argv[1:], sys.path[:0] = ["--help"], ["benchmarks/training"]
with pytest.raises(SystemExit, match="0"):
    runpy.run_path("benchmarks/training", run_name="__main__")
with pytest.raises(ModuleNotFoundError, match="imports flint"):
    import matchproof.theory.rationals
"""


@pytest.mark.slow
def test_the_rules_bite_and_the_other_stages_import_only_what_is_listed():
    done = python("-c", RULES)
    assert done.returncode == 0, done.stderr
    assert set(COMMAND["PACKAGES"]) <= ON_THE_MACHINE


@pytest.mark.skipif(torch.backends.mps.is_available(), reason="MPS cannot be hidden")
def test_with_no_gpu_it_says_so_and_fails(tmp_path):
    done = python("benchmarks/gpu.py", "--out", tmp_path, CUDA_VISIBLE_DEVICES="")
    assert done.returncode == 2 and "sees no GPU" in done.stderr and "--device cpu" in done.stderr
    assert not (tmp_path / "summary.json").exists()


def test_a_stage_that_fails_or_hangs_loses_no_other(tmp_path, monkeypatch):
    report = "<s><testcase/><testcase><skipped/></testcase><testcase><system-out/></testcase></s>"
    stages = {
        "benchmark": (["-c", "print('so far'); raise SystemExit(1)"], "benchmark.md"),
        "block": (["-c", "import time; time.sleep(600)"], "block.log"),
        "tests": (["-c", f"open({str(tmp_path / 'tests.xml')!r}, 'w').write({report!r})"], "tests.log"),
    }
    monkeypatch.setitem(COMMAND, "stages", lambda *_: stages)
    assert max(COMMAND["DEADLINES"].values()) < 9 * 60
    monkeypatch.setitem(COMMAND, "DEADLINES", {"device": 600, "benchmark": 600, "block": 0, "tests": 600})
    (tmp_path / "block.json").write_text("from an earlier run")
    assert COMMAND["main"](["--out", str(tmp_path), "--device", "cpu"]) == 1
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert [found["outcome"] for found in summary["stages"].values()] == ["failed", "out of time", "passed"]
    assert {"passed": 2, "skipped": 1}.items() <= summary["stages"]["tests"].items()
    assert (summary["card"], summary["versions"]["torch"]) == ("cpu", torch.__version__)
    assert (tmp_path / "benchmark.md").read_text() == "so far\n"
    assert sorted(os.listdir(tmp_path)) == ["benchmark.md", "block.log", "summary.json", "tests.log", "tests.xml"]
