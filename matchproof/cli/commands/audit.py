"""`matchproof audit`."""

from argparse import Namespace

from matchproof import console
from matchproof.cli.outcome import finish
from matchproof.reports import folder
from matchproof.reports.record import Record
from matchproof.tables.audit.file import audit_file


def main(options: Namespace) -> int:
    if options.out:
        folder.prepare(options.out)
    found = [audit_file(path) for path in dict.fromkeys(options.files)]
    audits = tuple(audit for audit, _ in found if audit)
    problems = tuple(problem for _, problems in found for problem in problems)
    console.say(problems)
    status = finish(Record("audit", 0, problems=problems, audits=audits), options)
    return status or int(any(audit.having("inconsistent") for audit in audits))
