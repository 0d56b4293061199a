"""`matchproof check`."""

from argparse import Namespace
from dataclasses import replace

from matchproof import console
from matchproof.checking import batch
from matchproof.checking.verdict import Result
from matchproof.cli.outcome import finish, saving_unfinished
from matchproof.reports import folder
from matchproof.reports.record import Record
from matchproof.theory.citations import checked_claim
from matchproof.theory.language.claim import Claim
from matchproof.theory.language.files import Problem, load


def main(options: Namespace) -> int:
    if options.out:
        folder.prepare(options.out)
    claims, files, problems = list[Claim](), list[str](), list[Problem]()
    for path in dict.fromkeys(options.files):
        parsed, found = load(path, checked_claim)
        claims, files, problems = claims + parsed, files + [str(path)] * len(parsed), problems + found
    console.say(problems)
    finished: dict[int, Result] = {}

    def so_far() -> Record:
        results = tuple(replace(finished[k], file=files[k]) for k in sorted(finished))
        return Record("check", options.seed, results, problems=tuple(problems))

    with saving_unfinished(so_far, options), console.counting(len(claims), "claims") as progress:
        settings = {"seed": options.seed, "timeout": options.timeout, "advice": not options.no_advice}
        faults = batch.check(claims, **settings, progress=progress, finished=finished).faults
    return finish(replace(so_far(), faults=faults), options)
