"""The command line. It imports nothing heavy until a command runs."""

import argparse
import io
import re
import sys
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

from matchproof import __version__
from matchproof.cli.status import status_of


def _number(kind: type, least: float, what: str) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if least <= (value := kind(text)) < 2**40:
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"'{text}' is not {what}")

    return parse


def _widths(text: str) -> list[int]:
    width = _number(int, 1, "a layer's width; write widths as 128,64, or 0 for a linear model")
    return [] if text.strip() == "0" else [int(width(part)) for part in text.split(",")]


def _recipe(recipe: argparse.ArgumentParser) -> None:
    add, whole = recipe.add_argument, partial(_number, int)
    add("clean", metavar="CLEAN", help="labelled rows: CSV, TSV, xlsx, NPY or NPZ; FILE:NAME picks a sheet or array")
    add("shifted", metavar="SHIFTED", help="the same samples after the shift; with the next options, other ones")
    add("--label", required=True, metavar="COLUMN", help="what to predict: a column's name or number, or an NPZ array")
    add("--task", choices=("classes", "numbers"), help="what the label holds, if that is not plain from its values")
    add("--pairs", nargs=2, metavar=("BEFORE", "AFTER"), help="estimate the nuisance from these paired rows")
    add("--unpaired", action="store_true", help="SHIFTED holds other samples: estimate from half, and test on the rest")
    add("--target", metavar="FILE", help="estimate the nuisance from these unpaired, unlabelled rows")
    add("--nuisance", type=Path, metavar="FILE", help="use this nuisance, from matchproof estimate")
    add("--rank", type=whole(1, "a whole number from 1"), metavar="R", help="default: what stands above noise")
    add("--ignore", action="append", default=[], metavar="COLUMN", help="leave out; may be repeated")
    add("--decimal", choices=(".", ","), metavar="MARK", help="'.' or ',', if the files leave it open")
    add("--hidden", type=_widths, default=[128, 64], metavar="WIDTHS", help="default: 128,64; 0 is a linear model")
    for name, least, default in (("steps", 1, 600), ("batch", 2, 64), ("seeds", 2, 5)):
        kind = whole(least, f"a whole number from {least}")
        add(f"--{name}", type=kind, default=default, metavar="N", help=f"default: {default}")
    for name in ("weight", "cap"):
        add(f"--{name}", type=_number(float, 0, "a number from 0"), metavar="X", help=f"the penalty's {name}")
    add("--rate", type=_number(float, 1e-12, "a positive number"), default=0.003, help="Adam's first rate (0.003)")


def _sbatch_option(text: str) -> tuple[str, str]:
    if not (found := re.fullmatch(r"([a-z][a-z_-]*)=([^\s\x00]+)", text)):
        raise argparse.ArgumentTypeError(f"'{text}' is not an option of sbatch, written as partition=gpu or time=240")
    return found[1].replace("_", "-"), found[2]


def _run(run: argparse.ArgumentParser) -> None:
    add, whole = run.add_argument, partial(_number, int)
    add("block", nargs="?", metavar="BLOCK", help="digits, one of T1, T2A ... T7B, or all for the thirteen")
    add("--list", action="store_true", help="list the blocks")
    add("--data", type=Path, metavar="PATH", help="a data set, or a folder of them (default: $MATCHPROOF_DATA or data)")
    add("--scale", choices=("smoke", "cpu", "paper"), default="cpu", help="seconds, minutes (the default), or GPUs")
    add("--seeds", type=whole(2, "a whole number from 2"), metavar="N", help="how many paired seeds")
    add("--jobs", type=whole(1, "a whole number from 1"), metavar="N", help="runs at once (default: one a core or GPU)")
    add("--slurm", nargs="*", type=_sbatch_option, metavar="OPTION=VALUE", help="run on Slurm, with sbatch's options")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="matchproof",
        description="Tells you what is true in a piece of ML theory.",
        epilog="Exit status: 0 all as expected, 1 a verdict is not or does not replay, 2 bad input, "
        "3 an internal error.",
    )
    parser.add_argument("--version", action="version", version=f"matchproof {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, description: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=description, description=description, allow_abbrev=False)

    verify = command("verify", "judge every result of “The Matching Principle”, train, and write a report")
    verify.add_argument("ids", nargs="*", metavar="ID", help='only these: an id, a family such as a1, or "Theorem 4.2"')
    verify.add_argument("--no-experiment", action="store_true", help="leave out training")
    verify.add_argument("--full", action="store_true", help="run long simulations, and test settled claims at length")
    check = command("check", "prove or refute your own claims")
    check.add_argument("files", nargs="+", type=Path, metavar="FILE", help="claim files (TOML)")
    check.add_argument("--no-advice", action="store_true", help="seek no nearby claims and no unneeded assumptions")
    audit = command("audit", "check a draft's tables and quoted numbers against each other, allowing for rounding")
    audit.add_argument("files", nargs="+", type=Path, metavar="FILE", help="tables and statements (TOML)")
    audit.add_argument(
        "--out", type=Path, metavar="DIR", help="write the report here: HTML, PDF, LaTeX, Markdown, JSON"
    )
    audit.add_argument("--json", action="store_true", help="print the report as JSON")
    replay = command("replay", "check every certificate and counterexample in a stored report again, with no search")
    replay.add_argument("report", type=Path, metavar="REPORT", help="a report.json, or the folder that holds it")
    replay.add_argument("--json", action="store_true", help="print the outcome as JSON")
    derive = command("derive", "turn a quadratic loss into claims about its minimiser, drift and limit")
    derive.add_argument("file", type=Path, metavar="FILE", help="losses (TOML)")
    derive.add_argument("--out", type=Path, metavar="FILE", help="write the claims here, not to standard output")
    run = command("run", "train one experiment and test its predictions")
    _run(run)
    estimate = command(
        "estimate", "estimate a nuisance from clean and shifted rows, and test that it is more than noise"
    )
    estimate.add_argument("clean", metavar="CLEAN", help="CSV, TSV, xlsx, NPY or NPZ; FILE:NAME picks a sheet or array")
    estimate.add_argument("shifted", metavar="SHIFTED", help="the same samples after the shift, row for row")
    estimate.add_argument("--unpaired", action="store_true", help="SHIFTED holds other samples, in any number")
    positive = _number(int, 1, "a whole number from 1")
    estimate.add_argument("--rank", type=positive, metavar="R", help="default: as many directions as stand above noise")
    estimate.add_argument("--label", metavar="COLUMN", help="the label, to test the nuisance's overlap with its signal")
    estimate.add_argument("--ignore", action="append", default=[], metavar="COLUMN", help="leave out; may be repeated")
    estimate.add_argument(
        "--decimal", choices=(".", ","), metavar="MARK", help="'.' or ',', if the files leave it open"
    )
    estimate.add_argument("--out", type=Path, metavar="FILE", help="save the nuisance here, as safetensors")
    estimate.add_argument("--json", action="store_true", help="print the result as JSON")
    estimate.add_argument(
        "--seed", type=_number(int, 0, "a whole number from 0"), default=0, metavar="N", help="default: 0"
    )
    recipe = command("recipe", "train on your table with the matched penalty and every control: did it help, and why?")
    _recipe(recipe)

    for sub, out in ((verify, Path("report")), (check, None), (run, None), (recipe, None)):
        about = "write the report here: HTML, PDF, LaTeX, Markdown, JSON" + (f" (default: {out})" if out else "")
        sub.add_argument("--out", type=Path, default=out, metavar="DIR", help=about)
        sub.add_argument("--json", action="store_true", help="print the report as JSON")
        sub.add_argument(
            "--seed", type=_number(int, 0, "a whole number from 0"), default=0, metavar="N", help="default: 0"
        )
    for sub, limit in ((verify, 60), (check, 10), (replay, 10), (derive, 30)):
        seconds = _number(float, 1e-3, "a positive number of seconds")
        about = f"processor time for each {'loss' if sub is derive else 'claim'} (default: {limit})"
        sub.add_argument("--timeout", type=seconds, default=limit, metavar="SECONDS", help=about)
    for sub in (verify, run, recipe):
        sub.add_argument(
            "--device", default="auto", help="where to train: cpu, cuda, ... (default: a GPU if there is one)"
        )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    options = _parser().parse_args(argv)
    return status_of(lambda: import_module(f"matchproof.cli.commands.{options.command}").main(options))
