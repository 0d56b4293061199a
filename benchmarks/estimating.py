"""Time and memory of estimating at d = 224×224×3 and rank 64, for N pairs and for ten times as many.

Usage: python benchmarks/estimating.py [N]. Each run is a process of its own. Memory is its peak resident size, less
that of a process that only makes the batches. It needs Linux or macOS.
"""

import json
import resource
import subprocess
import sys
import time

import numpy as np

from matchproof.estimators import Pairs

SHAPE, RANK, BATCH = (3, 224, 224), 64, 32


def measure(count: int, estimates: bool) -> dict[str, float]:
    """The deltas have full rank, so the sketch has to shrink all along."""
    rng, estimator, seconds = np.random.default_rng(0), Pairs(rank=RANK), 0.0
    clean = rng.random((BATCH, *SHAPE), dtype=np.float32)
    for _ in range(count // BATCH):
        shifted = clean + rng.random(clean.shape, dtype=np.float32)
        start = time.process_time()
        if estimates:
            estimator.update(clean, shifted)
        seconds += time.process_time() - start
    start = time.process_time()
    if estimates:
        assert estimator.nuisance().factor.shape == (clean[0].size, RANK)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": seconds + time.process_time() - start, "megabytes": peak / 1e6}


def apart(count: int, estimates: bool) -> dict[str, float]:
    command = [sys.executable, __file__, "--measure", str(count), str(int(estimates))]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def main(count: int) -> None:
    plain = apart(2 * BATCH, False)["megabytes"]
    few, many = apart(count, True), apart(10 * count, True)
    for n, run in ((count, few), (10 * count, many)):
        print(f"N = {n:,}: {run['seconds']:.1f} CPU s, {run['megabytes'] - plain:.0f} MB above the batches alone")
    memory = (many["megabytes"] - plain) / (few["megabytes"] - plain)
    print(f"Ten times the samples: {many['seconds'] / few['seconds']:.1f}× the time, {memory:.2f}× the memory")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(measure(int(sys.argv[2]), sys.argv[3] == "1")))
    else:
        main(int(sys.argv[1]) if sys.argv[1:] else 512)
