"""`matchproof verify`."""

from argparse import Namespace
from dataclasses import replace

from matchproof import console
from matchproof.cli.outcome import finish, keeping
from matchproof.papers.matching import scoreboard
from matchproof.papers.verification import Verification
from matchproof.reports import folder


def main(options: Namespace) -> int:
    folder.prepare(options.out)
    verification = Verification(options.seed, console.progress)
    with keeping(verification.record, options):
        record = verification.run(
            options.ids,
            timeout=options.timeout,
            train=not options.no_experiment,
            full=options.full,
            device=options.device,
        )
    if not options.ids:
        own = scoreboard.gathered(options.out / "runs")
        record = replace(record, scoreboard=own or scoreboard.gathered(scoreboard.RECORDED), is_recorded=not own)
    return finish(record, options)
