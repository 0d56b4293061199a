"""The audit of "The Matching Principle". Its figures are data: one audit file for each block of experiments."""

from pathlib import Path

from matchproof.errors import InternalError
from matchproof.papers.matching import statements
from matchproof.tables.audit.file import audit_file
from matchproof.tables.audit.result import Audit

FILES = sorted(Path(statements.__file__).parent.glob("tables/*.toml"))


def of_paper() -> Audit:
    audits = []
    for path in FILES:
        audit, problems = audit_file(path)
        if problems or audit is None:
            raise InternalError(str(problems[0]))
        audits.append(audit)
    tables = tuple(table for audit in audits for table in audit.tables)
    return Audit("The Matching Principle", tables, tuple(check for audit in audits for check in audit.checks))
