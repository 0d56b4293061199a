"""The last section: what the words mean, and what made the report."""

from collections.abc import Iterator, Mapping

from matchproof.checking.standing import PROOF_WORDS, PROOFS, STATEMENT_WORDS, STATEMENTS
from matchproof.numerics.statistics import SIMULATION_ALARM
from matchproof.reports import report_json
from matchproof.reports.model import Badge, Block, Fields, Fold, Paragraph, Section, Styled
from matchproof.reports.record import Record
from matchproof.tables.audit.result import OUTCOMES

_VERDICTS = {
    "proved": "True for all sizes and values. A small exact kernel replayed the certificate, which is in report.json.",
    "conditional": "Proved from the cited results.",
    "supported": "No proof, and no counterexample at the sizes and points that were searched, which each claim lists.",
    "refuted": "False at an exact point where the assumptions hold and everything is defined.",
    "ill-posed": "Undefined at some point that reaches it, or the assumptions contradict each other.",
    "unknown": "Nothing could be established.",
}
_READINGS = (
    "A verdict is about the formula shown. That the formula says what the paper says is a reading, which no kernel "
    "checks."
)


def _key(anchor: str, heading: str, meanings: Mapping[str, str], words: Mapping[str, str]) -> Section:
    rows = [(Badge(status, words.get(status, "")), [Paragraph(meaning)]) for status, meaning in meanings.items()]
    return Section(f"about-{anchor}", heading, [Fields(rows, "wide")])


def _blocks(record: Record) -> Iterator[Block]:
    if record.ledger:
        yield Paragraph(record.wording.around(_READINGS, "about"))
    if record.studies or any(result.evidence.samples for result in record.results):
        rate = f"if every closed form is right, about {100 * SIMULATION_ALARM:g}% of runs show any disagreement."
        yield Paragraph(f"Monte Carlo never gives a proof or a refutation. Its intervals are set so that, {rate}")
    machine = report_json.hardware(record)
    versions = ", ".join(f"{name} {version}" for name, version in report_json.versions().items())
    made = f"Seed {record.seed}. {machine['system']} {machine['machine']}, {machine['cores']} cores. {versions}."
    yield Paragraph(made, "note")
    if record.results:
        yield _key("verdicts", "The verdict on a claim", _VERDICTS, {})
    if statements := {key: STATEMENTS[key] for key in STATEMENTS if any(s.statement == key for s in record.ledger)}:
        yield _key("statements", "The standing of a statement", statements, STATEMENT_WORDS)
    if proofs := {key: PROOFS[key] for key in PROOFS if any(standing.proof == key for standing in record.ledger)}:
        yield _key("proofs", "The standing of a printed proof", proofs, PROOF_WORDS)
    if record.audits:
        outcomes: dict[str, str] = {outcome: f"{meaning.capitalize()}." for outcome, meaning in OUTCOMES.items()}
        yield _key("checks", "The outcome of a check", outcomes, {})
    if rules := {name: text for r in record.results if r.proof for name, text in r.proof.checked.rules.items()}:
        rows = [(Styled("code", name), [Paragraph(f"{text}.")]) for name, text in sorted(rules.items())]
        used = Fold(f"The {len(rules)} rules and facts that the proofs here use.", [Fields(rows, "wide")])
        yield Section("rules", "The kernel's rules", [used])


def section(record: Record) -> Section:
    return Section("about", "How to read this", list(_blocks(record)))
