"""What comes first in the paper's report: the summary, the graph, what fails or is in doubt, and its Table 6."""

from collections.abc import Iterator, Sequence

from matchproof.checking.standing import CORE, PROOF_WORDS, PROOFS, STATEMENT_WORDS, STATEMENTS, Standing, corrections
from matchproof.checking.verdict import Result
from matchproof.reports.content import graph, readings
from matchproof.reports.content.claims import Rows
from matchproof.reports.content.links import Links, counted
from matchproof.reports.content.results import NOTATION, proof_line
from matchproof.reports.model import Badge, Block, Fields, Figure, Line, Link, Paragraph, Section, Styled, Table, joined
from matchproof.reports.record import Record

_MARK = (
    "The sign ‡ marks a result whose printed argument uses, directly or through others, one that is refuted "
    "wholly or in part. That is no verdict: it may use only the part that holds, or be true for another reason."
)


def _advice(links: Links) -> Iterator[Block]:
    for standing in links.shown.values():
        if standing.advice:
            count = len(standing.results)
            backing = Link(links.of_result(standing), "the claim" if count == 1 else f"the {count} claims")
            blocks = [
                Paragraph(standing.advice, "lead"),
                Paragraph((Badge("proved"), " This result is ours, not the paper's. See ", backing, " behind it.")),
            ]
            yield Section(f"advice-{links.of_result(standing)}", standing.entry.name, blocks, "advice")


def _grouped(statuses: dict[str, str], order: list[str], words: dict[str, str], links: Links) -> Fields:
    groups = {key: [source for source, status in statuses.items() if status == key] for key in order}
    rows = [
        (Badge(key, f"{len(sources)} {words.get(key, key)}"), [Paragraph(links.to_results(sources))])
        for key, sources in groups.items()
        if sources
    ]
    return Fields(rows, "wide")


def _elsewhere(record: Record, links: Links) -> Rows:
    if ours := [standing for standing in links.shown.values() if standing.is_ours]:
        verdicts = counted(result.verdict for standing in ours for result in standing.results)
        yield Link(links.of_result(ours[0]), "Claims beyond the paper"), [Paragraph(verdicts)]
    if outcomes := [finding.outcome for study in record.studies for finding in study.findings]:
        whose = Styled("note", " They test our corrections too, so they are no score for the paper.")
        yield Link("measurements", "Findings of simulations"), [Paragraph((counted(outcomes), whose))]
    if outcomes := [comparison.outcome for block in record.blocks for comparison in block.comparisons]:
        yield Link("training", "Predictions in training"), [Paragraph(counted(outcomes))]
    if outcomes := [f.outcome for each in record.scoreboard for f in each.findings if f.prediction.source != "ours"]:
        when = Styled("note", " Recorded for this release.") if record.is_recorded else ()
        yield Link("scoreboard", "Predictions of the thirteen blocks"), [Paragraph((counted(outcomes), when))]
    if checks := [check for audit in record.audits for check in audit.checks]:
        doubted = sum(check.outcome == "inconsistent" and bool(check.doubt) for check in checks)
        remark = Styled("note", f" Of the inconsistent, {doubted} may have another cause.") if doubted else ()
        yield Link("tables", "Checks of the tables"), [Paragraph((counted(c.outcome for c in checks), remark))]


def _summary(printed: list[Standing], record: Record, links: Links) -> Iterator[Block]:
    yield from _advice(links)
    if printed:
        statements = {standing.entry.source: standing.statement for standing in printed}
        text = (
            " We write each as formulas, and judge those. A statement counts as refuted only by an example that meets "
            "every hypothesis that the paper states for it, in its text, its setting or its proof."
        )
        pointer: Line = ()
        if failing := [standing for standing in printed if standing.is_fallen]:
            corrected = sum(standing.repair == "corrected here" for standing in failing)
            share = "each" if corrected == len(failing) else corrected
            pointer = (
                f" For {share} of those that fail, we give ",
                Link("failures", "the nearest true statement"),
                ".",
            )
        yield Paragraph((Styled("strong", f"The paper's statements ({len(printed)})."), text, pointer))
        yield _grouped(statements, list(STATEMENTS), STATEMENT_WORDS, links)
    if proofs := {one.entry.source: one.proof for one in printed if one.proof != "not examined"}:
        text = (
            " A slip, such as a wrong constant, leaves the argument standing. A gap does not, though the statement "
            "may still be true."
        )
        yield Paragraph((Styled("strong", f"Its printed proofs ({len(proofs)})."), text))
        yield _grouped(proofs, list(PROOFS), PROOF_WORDS | {"invalid": "invalid, with a real gap"}, links)
    if rows := list(_elsewhere(record, links)):
        yield from (Paragraph(Styled("strong", "The rest.")), Fields(rows, "wide"))


def _failures(standings: list[Standing], links: Links) -> Section:
    def row(standing: Standing, clause: Result) -> tuple[Line, ...]:
        name = (" ", Styled("note", standing.entry.name)) if clause is standing.failing_clauses[0] else ()
        result = (links.to_result(standing.entry.source), name)
        instead = [links.judged(other) for other in corrections(clause, standing.repairs)]
        said = joined(readings.quoted([clause]), " ")
        return result, said, links.judged(clause), joined(instead, ". ") or Styled("note", "None in this run.")

    rows = [row(standing, clause) for standing in standings for clause in standing.failing_clauses]
    how = (
        "Each false clause links to the reading that was judged, and to its exact counterexample. One with several "
        f"readings is listed only if it fails on all of them. {NOTATION}"
    )
    table = Table(("Result", "The paper says", "False, as we read it", "True instead"), rows, (4, 7, 7, 8))
    return Section("failures", "What fails, and what is true", [Paragraph(how, "note"), table])


def _disputes(table: Table) -> Section:
    how = (
        "The paper's words bear more than one reading here, and the verdict turns on which is meant. None of these "
        "clauses counts as refuted. The readings are model-written."
    )
    return Section("readings", "What depends on the reading", [Paragraph(how, "note"), table])


def _cores(standings: list[Standing], links: Links) -> Section:
    rows = [
        ((links.to_result(one.entry.source), " ", Styled("note", one.entry.name)), one.unchecked) for one in standings
    ]
    how = "The kernel proved the algebra of these results. The rest is argued in words, in each claim's reading."
    table = Table(("Result", "Not machine-checked"), rows, (2, 5))
    return Section("cores", "Where only the core is proved", [Paragraph(how, "note"), table])


def _table_6(standings: list[Standing], links: Links) -> Section:
    def first(results: Sequence[Result], standing: Standing) -> Line:
        more = Link(links.of_result(standing), f"(and {len(results) - 1} more)")
        return links.to_claim(results[0]), (" ", Styled("note", more)) if results[1:] else ()

    def row(standing: Standing) -> tuple[Line, ...]:
        entry, mark = standing.entry, " ‡" * bool(standing.rests_on_refuted and not standing.is_ours)
        result = (links.to_result(entry.source), mark, " ", Styled("note", entry.name))
        ours: Line = Badge(standing.statement, standing.statement_words)
        if standing.is_fallen:
            ours = (ours, " Fails: ", first(standing.failing_clauses, standing))
        elif standing.disputed("printed"):
            ours = (ours, " ", Link(links.of_result(standing), "See the readings"))
        elif entry.still_open and standing.is_ours:
            ours = Link("open-problems", "See the open problems")
        repair: Line = Link(links.of_result(standing), standing.repair) if standing.repair else ""
        if standing.is_fallen and standing.repairs:
            repair = ("In part: " * bool(standing.unrepaired), first(standing.repairs, standing))
        return result, entry.table_6, ours, proof_line(standing, links), repair

    head = ("Result", "The paper", "Our verdict on the statement", "On the printed proof", "What replaces it")
    table = Table(head, [row(standing) for standing in standings], (11, 6, 14, 13, 13))
    rest = "The paper's table also lists a corollary that assumes (O), and Conjecture A†: both are open problems here."
    return Section("table-6", "Table 6, and ours", [table, Paragraph(f"{rest} {_MARK}", "note")])


def sections(record: Record, links: Links) -> Iterator[Section]:
    shown = list(links.shown.values())
    printed = [standing for standing in shown if not (standing.is_ours or standing.entry.still_open)]
    yield Section("summary", "Summary", list(_summary(printed, record, links)))
    sources = {standing.entry.source for standing in printed}
    if any(sources.intersection(standing.entry.rests_on) for standing in printed):
        how = f"An arrow runs from a result to one that uses it. {_MARK} Dashed arrows show where a mark comes from."
        figure = Figure("graph", graph.svg(printed, links), "What rests on what, with each standing.", live=True)
        yield Section("graph", "What rests on what", [figure, Paragraph(how, "note")])
    if fallen := [standing for standing in printed if standing.is_fallen]:
        yield _failures(fallen, links)
    if table := readings.table(printed, links, named=True):
        yield _disputes(table)
    if cores := [standing for standing in printed if standing.statement == CORE]:
        yield _cores(cores, links)
    if listed := [standing for standing in shown if standing.entry.table_6]:
        yield _table_6(listed, links)
