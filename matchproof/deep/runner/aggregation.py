"""Turns a block's runs into its result."""

import math

import numpy as np

from matchproof.deep.runner import answers, judging
from matchproof.deep.runner.block import Block, Part
from matchproof.deep.runner.grid import Runs, best_strength
from matchproof.deep.runner.judging import Grid
from matchproof.deep.runner.results import ArmResult, Comparison, Experiment, PartResult


def _arm(part: Part, name: str, scale: str, runs: Runs, grid: Grid) -> ArmResult:
    finished = {seed: run for seed, run in grid[name].items() if "scores" in run}
    names = next(iter(finished.values()))["scores"] if finished else {}
    trials = runs.of("trial", part.name, name)
    # At equal cost the steps can differ by seed, and a short run's curve has a point for each.
    points = min((len(run["curve"]) for run in finished.values()), default=0)
    return ArmResult(
        knob=part.arms[name].tuning[0],
        strength=best_strength(part, name, scale, runs),
        trials=[[unit.strength, found.get("validation")] for unit, found in trials.items()],
        steps=max((run["steps"] for run in finished.values()), default=0),
        seconds=float(np.median([run["seconds"] for run in finished.values()])) if finished else 0.0,
        metrics={metric: judging.mean_score(grid, name, metric) for metric in names},
        runs={str(seed): {metric: own[0] for metric, own in run["scores"].items()} for seed, run in finished.items()},
        curve=np.mean([run["curve"][:points] for run in finished.values()], 0).tolist() if points else [],
    )


def _part(part: Part, scale: str, runs: Runs, grid: Grid, findings: list[Comparison], doubt: str) -> PartResult:
    about = runs.survey["parts"][part.name]
    arms = {name: _arm(part, name, scale, runs, grid) for name in part.arms}
    means = {name: {m: found.mean for m, found in arm.metrics.items()} for name, arm in arms.items() if arm.metrics}
    failed = [
        f"{u.label} {found['failure']}."
        for u, found in runs.found.items()
        if u.part == part.name and "failure" in found
    ]
    shown = {name: grid[name][runs.seeds[0]].get("shown") for name in ("plain", "matched", part.rival)}
    starts = [found["nuisance"] for found in runs.of("start", part.name).values() if "nuisance" in found]
    return PartResult(
        name=part.name,
        data=about["origin"]["name"],
        credit=about["origin"]["credit"],
        sizes=about["sizes"],
        nuisance=starts[0] if starts else {},
        measure=about["measure"],
        headline=part.headline,
        lower=part.lower,
        paper=part.published,
        chance=about["chance"],
        uninformative=doubt,
        gain=answers.against(part, findings, "plain").difference,
        answers=answers.answers(part, findings, grid, doubt),
        cautions=failed + (part.cautions(means) if part.cautions else []),
        arms=arms,
        sweep=about["sweep"],
        samples=about["examples"] | {name: cells for name, cells in shown.items() if cells},
    )


def experiment(block: Block, scale: str, runs: Runs, command: str, departures: list[str]) -> Experiment:
    grids = {
        part.name: {arm: {u.seed: run for u, run in runs.of("final", part.name, arm).items()} for arm in part.arms}
        for part in block.parts
    }
    doubts = {}
    for part in block.parts:
        about = runs.survey["parts"][part.name]
        chance, is_invented = about["chance"], about["origin"]["is_invented"]
        doubts[part.name] = answers.uninformative(part, grids[part.name], chance, is_invented=is_invented)
    findings, configuration = judging.judge(block.predictions, grids, doubts), runs.survey["configuration"]
    return Experiment(
        block=block.name,
        scale=scale,
        seeds=runs.seeds,
        command=command,
        hardware=runs.survey["hardware"],
        device=configuration["device"] + f", {configuration['processes']} processes" * (configuration["processes"] > 1),
        versions=configuration["versions"],
        minutes=math.fsum(found.get("wall", 0) for found in (runs.survey, *runs.found.values())) / 60,
        protocol=block.protocol,
        departures=departures,
        parts=[_part(part, scale, runs, grids[part.name], findings, doubts[part.name]) for part in block.parts],
        findings=findings,
    )
