"""The real command on each engine: local workers, torchrun and Slurm."""

import json
import os
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from pathlib import Path

import places
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("submitit")

import cluster
from running import as_a_worker, smoke_run

from matchproof.cli import main
from matchproof.deep.runner import devices, engines, grid, ranks, slurm, units
from matchproof.errors import InputError, InternalError
from matchproof.papers.matching import blocks, run_blocks
from matchproof.papers.matching.digits import experiment

SMOKE = ["run", "T6B", "--scale", "smoke", "--device", "cpu"]
SHARED = places.SHARED / "data"


def numbers(document):
    return {name: arm["runs"] for name, arm in document["parts"][0]["arms"].items()}


def in_process(tmp_path):
    return {name: arm.runs for name, arm in smoke_run("T6B", tmp_path / "here")[1].parts[0].arms.items()}


@pytest.mark.slow
def test_a_killed_command_resumes_and_writes_the_report(cli, tmp_path):
    out = tmp_path / "out"
    with subprocess.Popen(
        [sys.executable, "-m", "matchproof", *SMOKE, "--out", out], stderr=subprocess.DEVNULL
    ) as first:
        early = cluster.until(lambda: list(out.glob("runs/*/main/final-*.json")))[0]
        first.kill()
    written = early.stat().st_mtime_ns
    done = cli(*SMOKE, "--out", out, "--json")
    assert done.returncode == 0 and early.stat().st_mtime_ns == written and " left" in done.stderr
    assert numbers(done.document) == in_process(tmp_path)
    assert done.document["block"] == "T6B" and done.document["format_version"] == 1
    assert {"id": "matched-beats-plain", "outcome": "inconclusive"}.items() <= done.document["predictions"][0].items()
    page = (out / "index.html").read_text()
    assert "Not run in this folder: T1, T2A" in page and "departures from the paper" in page
    assert {f"block-t6b-{name}.svg" for name in ("arms", "curves", "samples")} <= set(
        os.listdir(out / "report-figures")
    )


@pytest.mark.slow
def test_two_processes_of_torchrun_train_as_one_does(tmp_path):
    launch = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={cluster.free_port()}"]
    command = [sys.executable, "-m", "torch.distributed.run", *launch, "-m", "matchproof", *SMOKE, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    document, alone = json.loads(done.stdout), in_process(tmp_path)
    assert document["device"] == "cpu, 2 processes"
    # The mean of two half batches' gradients is the whole batch's. Arms with noise draw other noise.
    for arm in ("plain", "projection"):
        assert numbers(document)[arm]["1"] == pytest.approx(alone[arm]["1"], rel=1e-2, abs=1e-4)
    assert numbers(document)["matched"] != numbers(document)["plain"]


@pytest.fixture
def node(tmp_path_factory, monkeypatch):
    if not all(map(shutil.which, cluster.PROGRAMS)) or os.geteuid():
        pytest.skip("needs Slurm and munge, as root")
    folder = tmp_path_factory.mktemp("slurm")
    monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
    monkeypatch.setattr(slurm, "PATIENCE", 1)
    with cluster.slurm(folder):
        yield


@pytest.mark.slow
def test_slurm_requeues_a_preempted_job_and_notices_a_lost_one(node, tmp_path, monkeypatch):
    # Invented data at the cpu scale: a run of a few seconds, which a signal can catch.
    request = units.Request(blocks.locate("T6B"), "cpu", None, "cpu", tmp_path)
    with as_a_worker():
        folder = Path(units.perform(units.Unit(request, "survey", tmp_path))["folder"])
        unit = units.Unit(request, "final", folder, "", 1, "matched", 2.0)
        expected = units.perform(unit)
    with pytest.raises(InputError, match=r"Slurm refused the jobs.*partition"):
        list(slurm.engine(tmp_path / "jobs", {"partition": "absent"}, None)([unit]))
    monkeypatch.setenv("MATCHPROOF_CHECKPOINT_SECONDS", "0.2")
    lost, outcomes = replace(unit, arm="plain"), {}
    engine = slurm.engine(tmp_path / "jobs", {"partition": "test", "time": "60"}, None)
    driver = threading.Thread(target=lambda: outcomes.update(engine([unit, lost])), daemon=True)
    driver.start()
    log = cluster.until(lambda: list((tmp_path / "jobs").glob("*_0_0_log.out")))[0]
    array = log.name.split("_")[0]
    cluster.ask("scancel", f"{array}_1", "--signal=KILL")
    cluster.until(unit.file.with_suffix(".checkpoint").exists)
    cluster.ask("scancel", f"{array}_0", "--signal=USR2")
    driver.join(240)
    assert isinstance(outcomes[lost], engines.Crash) and "no result" in outcomes[lost].cause
    assert "this job is preempted" in log.read_text() and log.read_text().count("Starting with") == 2
    assert (outcomes[unit]["scores"], outcomes[unit]["curve"]) == (expected["scores"], expected["curve"])


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in blocks.THIRTEEN if name not in ("T5A", "T5B", "T6B")])
def test_with_no_data_a_block_says_what_to_get(name, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("MATCHPROOF_DATA", raising=False)
    with as_a_worker():
        assert main(["run", name, "--jobs", "1"]) == 2
    message = capsys.readouterr().err
    assert str(tmp_path / "data") in message and any(home in message for home in (".org", ".com", ".edu"))


@pytest.mark.slow
def test_a_block_that_cannot_start_does_not_end_the_others(tmp_path, monkeypatch):
    def run(request, *arguments):
        if request.block.name == "T5A":
            raise InternalError("T5A could not start")
        return real(request, *arguments)

    real = grid.run
    monkeypatch.setattr(grid, "run", run)
    with as_a_worker():
        record = run_blocks.run(["T5A", "T6B"], run_blocks.Options("smoke", out=tmp_path, device="cpu", jobs=1), print)
    assert ([each.block for each in record.experiments], record.faults) == (["T6B"], ("T5A could not start",))


def test_a_second_command_in_one_folder_is_turned_away(tmp_path, capsys):
    from filelock import FileLock

    (tmp_path / "runs").mkdir()
    with FileLock(tmp_path / "runs" / ".T6B-smoke.lock"):
        assert main([*SMOKE, "--out", str(tmp_path)]) == 2
    assert "another command is running" in capsys.readouterr().err


@pytest.mark.slow
@pytest.mark.skipif(not SHARED.is_dir(), reason="the stand-in data sets are not beside the project")
@pytest.mark.parametrize("name", ["T2B", "T3A"])
def test_real_data_reaches_the_report_with_its_credit(name, tmp_path):
    runs, found = smoke_run(name, tmp_path, data=SHARED)
    assert not runs.crashes and "invented" not in found.parts[0].uninformative
    assert {"T2B": "Kermany", "T3A": "Everingham"}[name] in found.parts[0].credit


@pytest.fixture
def machine(monkeypatch):
    """Gives this machine some GPUs, as far as the choice of a device can tell. It returns what became current."""

    def having(gpus=0, mps=False):
        current = []
        monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
        monkeypatch.setattr(torch.cuda, "set_device", lambda device: current.append(getattr(device, "index", device)))
        monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
        monkeypatch.setattr(devices, "choose_device", lambda name: torch.device(devices.resolved(name)))
        return current

    return having


@pytest.mark.parametrize(
    ("has", "device", "jobs", "at_once", "spread"),
    [
        ({}, "auto", None, None, 0),
        ({"gpus": 4}, "cpu", None, None, 0),
        ({"gpus": 4}, "auto", None, 4, 4),
        ({"gpus": 4}, "cuda", 1, 1, 4),
        ({"gpus": 4}, "cuda:1", None, 1, 0),
        ({"gpus": 4}, "cuda:1", 3, 3, 0),
        ({"mps": True}, "auto", None, 1, 0),
        ({"mps": True}, "mps", None, 1, 0),
    ],
)
def test_a_device_gets_as_many_workers_as_it_can_hold(has, device, jobs, at_once, spread, machine, monkeypatch):
    machine(**has)
    asked = []
    monkeypatch.setattr(engines.workers, "run", lambda jobs, most, keep: asked.append((*jobs[0].arguments, most)) or [])
    list(
        engines.local(jobs, device)(
            [units.Unit(units.Request(blocks.locate("T6B"), "smoke", None, device, Path()), "start", Path())]
        )
    )
    assert [(unit.request.device, most, unit.gpus) for unit, most in asked] == [(device, at_once, spread)]


@pytest.mark.parametrize(("device", "gpus", "expected"), [("cuda:1", 0, [1]), ("cuda", 3, [1]), ("mps", 0, [])])
def test_a_worker_uses_the_gpu_that_is_named_or_free(device, gpus, expected, machine, monkeypatch, tmp_path):
    from filelock import FileLock

    current, request = machine(gpus=3, mps=True), units.Request(blocks.locate("T6B"), "smoke", None, device, tmp_path)
    monkeypatch.setenv("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    monkeypatch.setattr(units, "_survey", lambda unit: units._tasks(unit.request)[""].device)
    with as_a_worker(), FileLock(tmp_path / ".gpu-0.lock"):
        assert units.perform(units.Unit(request, "survey", tmp_path, gpus=gpus)) == torch.device(device)
    assert current == expected


def test_digits_trains_on_the_gpu_that_is_named(machine, monkeypatch):
    current = machine(gpus=2)
    monkeypatch.setattr(torch.cuda, "get_device_name", str)
    assert (next(experiment.run_seed(0, "cuda:1")), current) == ("cuda:1", [1])


@pytest.mark.parametrize("device", ["cuda:1", "mps"])
def test_torchrun_refuses_a_device_that_its_processes_would_share(device, monkeypatch):
    monkeypatch.setattr(ranks, "count", lambda: 2)
    with pytest.raises(InputError, match="CUDA_VISIBLE_DEVICES"):
        ranks.join(torch.device(device))
