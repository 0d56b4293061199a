"""What refusing an oversized input costs, and how `check --out` scales with the number of claims. Linux only.

python benchmarks/limits.py [refusals] [scaling]
"""

import re
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
# The test suite asserts the same refusals.
sys.path.append(str(ROOT / "tests" / "support"))

import oversized  # noqa: E402

ADDRESS_SPACE = 2 * 10**9
MOST_SECONDS = 2.0
GROUPS = {
    "one expression": ("check", oversized.EXPRESSIONS),
    "growth within a claim": ("check", oversized.GROWTH),
    "a whole file": ("check", oversized.FILES),
    "a tampered certificate": ("replay", oversized.CERTIFICATES),
    "a certificate that expands": ("replay", oversized.EXPANSIONS),
    "the rest of a report": ("replay", oversized.REPORTS),
}
CLAIMS = {
    "true": 'let = {{ x = "real" }}\nshow = "x^2 + {k} >= 0"',
    "mistyped": 'let = {{ x = "real" }}\nshow = "y^2 + {k} >= 0"',
    "broken TOML": 'let = {{ x = "real" }}\nshow = x^2 + {k} >= 0',
}


@dataclass(frozen=True)
class Run:
    """`megabytes` is the peak of the largest process, and `cpu` the sum over all."""

    status: int
    output: str
    seconds: float
    cpu: float
    megabytes: float


# A child starts with the peak memory of the process that made it, so a small one stands between.
_MEASURING = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(f"\\n{os.waitstatus_to_exitcode(status)} {usage.ru_utime + usage.ru_stime} {usage.ru_maxrss / 1000}")
"""


def run(*arguments: object) -> Run:
    command = [sys.executable, "-c", _MEASURING, sys.executable, "-m", "matchproof", *map(str, arguments)]
    start = time.perf_counter()
    done = subprocess.run(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        cwd=ROOT,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE)),
        check=True,
    )
    output, _, figures = done.stdout.rstrip().rpartition("\n")
    status, cpu, megabytes = figures.split()
    return Run(int(status), output, time.perf_counter() - start, float(cpu), float(megabytes))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def refusals(folder: Path) -> list[str]:
    faults = []
    row("input", "cases", "slowest", "seconds", "CPU seconds", "most MB")
    print("|---" * 6 + "|")
    for group, (command, cases) in GROUPS.items():
        runs = {}
        for name, (text, message) in cases.items():
            (folder / "input").write_bytes(text().encode())
            done = runs[name] = run(command, folder / "input")
            if done.status not in (1, 2) or "Traceback" in done.output or not re.search(message, done.output):
                faults.append(f"{name}: status {done.status}: {done.output[-300:]}")
            if done.seconds > MOST_SECONDS:
                faults.append(f"{name}: {done.seconds:.1f} s, of CPU {done.cpu:.1f} s")
        slowest, most = max(runs, key=lambda name: runs[name].seconds), max(r.megabytes for r in runs.values())
        row(group, len(runs), slowest, f"{runs[slowest].seconds:.1f}", f"{runs[slowest].cpu:.1f}", f"{most:.0f}")
    examples, report = "examples/claims.toml", folder / "report"
    for name, *arguments in (("check --out", "check", examples, "--out", report), ("replay", "replay", report)):
        done = run(*arguments)
        row(
            f"for comparison, `{name}` of the examples",
            "",
            "",
            f"{done.seconds:.1f}",
            f"{done.cpu:.1f}",
            f"{done.megabytes:.0f}",
        )
        faults += [f"{name} of the examples: status {done.status}: {done.output[-300:]}"] * bool(done.status)
    return faults


def scaling(folder: Path) -> list[str]:
    faults = []
    row("claims", "100: seconds", "1,000: seconds", "ratio", "ratio of CPU", "1,000: most MB")
    print("|---" * 6 + "|")
    for kind, table in CLAIMS.items():
        runs = []
        for count in (100, 1000):
            (folder / "claims.toml").write_text("".join(f"[claim-{k}]\n{table.format(k=k)}\n" for k in range(count)))
            runs.append(done := run("check", folder / "claims.toml", "--out", folder / f"{kind}-{count}"))
            if done.status != (0 if kind == "true" else 2) or len(set(re.findall(r"claim-\d+", done.output))) != count:
                faults.append(f"{count} {kind} claims: status {done.status}: {done.output[-300:]}")
        few, many = runs
        ratios = f"{many.seconds / few.seconds:.1f}×", f"{many.cpu / few.cpu:.1f}×"
        row(kind, f"{few.seconds:.1f}", f"{many.seconds:.1f}", *ratios, f"{many.megabytes:.0f}")
    return faults


def main() -> None:
    parts = {"refusals": refusals, "scaling": scaling}
    if not set(sys.argv[1:]) <= parts.keys():
        sys.exit(__doc__)
    faults = []
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or parts:
            faults += parts[name](Path(folder))
            print()
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main()
