"""All that one command found. Reports are drawn from this and from nothing else."""

from dataclasses import dataclass

from matchproof.checking.standing import Standing
from matchproof.checking.verdict import Result
from matchproof.deep.comparison import BlockResult
from matchproof.deep.runner.results import Experiment
from matchproof.numerics.studies import Finding, Study
from matchproof.tables.audit.result import Audit
from matchproof.theory.language.files import Problem


@dataclass(frozen=True)
class Record:
    """`problems` are input that could not be read; `faults` are errors in matchproof itself.

    `experiments` are the blocks that this command ran. The `scoreboard` adds earlier ones from the same folder or, if
    it `is_recorded`, holds those that come with the release.
    """

    command: str
    seed: int
    results: tuple[Result, ...] = ()
    studies: tuple[Study, ...] = ()
    blocks: tuple[BlockResult, ...] = ()
    notes: tuple[str, ...] = ()
    faults: tuple[str, ...] = ()
    problems: tuple[Problem, ...] = ()
    audits: tuple[Audit, ...] = ()
    ledger: tuple[Standing, ...] = ()
    experiments: tuple[Experiment, ...] = ()
    scoreboard: tuple[Experiment, ...] = ()
    is_recorded: bool = False

    def findings_on(self, claim_id: str) -> list[tuple[Study, Finding]]:
        return [(study, finding) for study in self.studies for finding in study.findings if claim_id in finding.claims]
