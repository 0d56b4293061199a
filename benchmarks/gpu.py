"""Runs the step-cost benchmark, the digits block and the GPU tests on one device, in under nine minutes.

It needs no network and no installation, only a checkout and the PACKAGES. docs/gpu.md says what it writes.
"""

import argparse
import json
import os
import platform
import signal
import subprocess
import sys
import time
from collections import Counter
from dataclasses import asdict
from importlib import metadata
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).resolve().parents[1]
# All that the stages may import, beside what these need themselves.
PACKAGES = (
    *("numpy", "scipy", "sympy", "scikit-learn", "torch", "transformers", "peft", "accelerate", "safetensors"),
    *("tokenizers", "huggingface-hub", "pillow", "matplotlib", "filelock", "pytest", "pytest-xdist"),
)
# By this many seconds from the start, each stage is over. One that ends early leaves its time to the next.
DEADLINES = {"device": 60, "benchmark": 190, "block": 290, "tests": 520}
# Of a log, which keeps its end.
MOST_BYTES = 2**22


def describe_device(options):
    """A stage: writes device.json, or says why the device cannot be used."""
    import torch

    from matchproof import InputError
    from matchproof.deep.runner import devices

    if options.device == "auto" and devices.resolved("auto") == "cpu":
        sys.exit(f"torch {torch.__version__} sees no GPU. To rehearse without one, pass --device cpu.")
    try:
        device = devices.choose_device(options.device)
    except InputError as error:
        sys.exit(str(error))
    about = {"device": str(device), "card": devices.describe(device), "python": platform.python_version()}
    about |= {"cuda": torch.version.cuda, "cudnn": torch.backends.cudnn.version()}
    # A missing package fails the stages that need it, and no other.
    versions = {name: next((found.version for found in metadata.distributions(name=name)), None) for name in PACKAGES}
    write(options.out / "device.json", about | {"versions": versions})


def run_block(options):
    """A stage: writes block.json."""
    from matchproof.papers.matching.digits import experiment

    block = experiment.run_digits(seed=0, seeds=options.seeds, device=options.device, progress=print)
    write(options.out / "block.json", asdict(block))
    for arm, metrics in block.arms.items():
        print(f"{arm}: {metrics['clean_accuracy'].mean:.1%} clean, {metrics['shifted_accuracy'].mean:.1%} shifted")
    # On this data the gain is tens of points, so without it the device has computed something wrong.
    if not block.arms["matched"]["shifted_accuracy"].mean > block.arms["plain"]["shifted_accuracy"].mean + 0.2:
        sys.exit("The matched arm did not clearly beat plain training, as it does on a CPU.")


def write(path, content):
    path.write_text(json.dumps(content, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def run(arguments, log, seconds, device):
    """How the stage ended: "passed", "failed" or "out of time". Whatever it printed until then is in the log."""
    environment = os.environ | {
        "PYTHONPATH": str(ROOT),
        "PYTHONUNBUFFERED": "1",
        "PYTHONUTF8": "1",
        "HF_HUB_OFFLINE": "1",
        "MATCHPROOF_TEST_DEVICE": device,
        # Other plugins may be installed, and they could import anything.
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    command = [sys.executable, *map(str, arguments)]
    with log.open("wb") as file:
        process = subprocess.Popen(command, cwd=ROOT, env=environment, stdout=file, stderr=file, start_new_session=True)
        try:
            outcome = "failed" if process.wait(max(seconds, 0)) else "passed"
        except subprocess.TimeoutExpired:
            outcome = "out of time"
        finally:
            if process.poll() is None:
                # Its workers go with it, or they would hold the device during the next stage.
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
    log.write_bytes(log.read_bytes()[-MOST_BYTES:])
    return outcome


def stages(options, device):
    """The interpreter's arguments for each stage, and the name of its log."""
    rounds = options.rounds or (1 if device == "cpu" else 15)
    seeds = options.seeds or (2 if device == "cpu" else 8)
    own = [Path(__file__).resolve(), "--out", options.out, "--device", device, "--seeds", seeds, "--stage", "block"]
    tests = ["-m", "pytest", "tests/deep/test_gpu.py", "-v", "-p", "no:cacheprovider", "-p", "xdist.plugin"]
    tests += ["-n", min(4, os.cpu_count() or 1), "--tb=short", f"--junitxml={options.out / 'tests.xml'}"]
    return {
        "benchmark": (["benchmarks/training", "--seeds", 0, "--device", device, "--rounds", rounds], "benchmark.md"),
        "block": (own, "block.log"),
        "tests": (tests, "tests.log"),
    }


def counted(report):
    """How many tests passed, failed and were skipped, by pytest's report."""
    cases = ElementTree.parse(report).iter("testcase")
    words = {"failure": "failed", "error": "failed", "skipped": "skipped"}
    return Counter(next((words[part.tag] for part in case if part.tag in words), "passed") for case in cases)


def run_all(options):
    """The exit status: 0 if every stage passed, 1 if one did not, and 2 if there is no device to run on."""
    began, out = time.monotonic(), options.out

    def left(stage):
        return began + DEADLINES[stage] - time.monotonic()

    for name in ("summary.json", "device.json", "benchmark.md", "block.json", "block.log", "tests.log", "tests.xml"):
        (out / name).unlink(missing_ok=True)
    probe = [Path(__file__).resolve(), "--out", out, "--device", options.device, "--stage", "device"]
    if (outcome := run(probe, out / "device.log", left("device"), options.device)) != "passed":
        print((out / "device.log").read_text(encoding="utf-8").strip() or f"The device: {outcome}.", file=sys.stderr)
        return 2
    summary = json.loads((out / "device.json").read_text(encoding="utf-8")) | {"stages": {}}
    for name in ("device.json", "device.log"):
        (out / name).unlink()
    write(out / "summary.json", summary)
    print("A rehearsal on the CPU." if summary["device"] == "cpu" else f"On {summary['card']}.", flush=True)
    for name, (arguments, log) in stages(options, summary["device"]).items():
        start = time.monotonic()
        found = {"outcome": run(arguments, out / log, left(name), summary["device"])}
        found["seconds"] = round(time.monotonic() - start, 1)
        if name == "tests" and found["outcome"] != "out of time" and (out / "tests.xml").exists():
            found |= counted(out / "tests.xml")
        summary["stages"][name] = found
        write(out / "summary.json", summary)
        print(f"{name}: {found['outcome']} after {found['seconds']:.0f} s; see {out / log}", flush=True)
    return int(any(found["outcome"] != "passed" for found in summary["stages"].values()))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, metavar="FOLDER", help="where the results go")
    parser.add_argument("--device", default="auto", help="cuda:1, mps, or cpu to rehearse (default: a GPU)")
    parser.add_argument("--rounds", type=int, help="of timing (default: 15, or 1 on a CPU)")
    parser.add_argument("--seeds", type=int, help="of the block (default: 8, or 2 on a CPU)")
    parser.add_argument("--stage", choices=("device", "block"), help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    if (options.rounds is not None and options.rounds < 1) or (options.seeds is not None and options.seeds < 2):
        parser.error("--rounds must be at least 1, and --seeds at least 2")
    options.out = options.out.resolve()
    try:
        options.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(f"cannot write to {options.out}: {error.strerror}; name another folder")
    return {"device": describe_device, "block": run_block, None: run_all}[options.stage](options)


if __name__ == "__main__":
    sys.exit(main())
