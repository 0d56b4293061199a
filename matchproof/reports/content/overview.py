"""What comes first in a paper's report: the summary, the graph, what fails or is in doubt, and its own statuses."""

from collections.abc import Iterator, Sequence
from itertools import chain

from matchproof.checking.standing import CORE, Standing, corrections, grouped
from matchproof.checking.verdict import Result
from matchproof.reports.content import graph, readings
from matchproof.reports.content.links import Links, counted, slug
from matchproof.reports.content.results import proof_line
from matchproof.reports.content.statement import Rows
from matchproof.reports.model import Badge, Block, Fields, Figure, Line, Link, Paragraph, Section, Styled, Table, joined
from matchproof.reports.record import Record, Wording

_MARK = (
    "The sign ‡ marks a result whose printed argument uses, directly or through others, one that fails "
    "wholly or in part. That is no verdict: it may use only the part that holds, or be true for another reason."
)
_FAILURES = (
    "Each failing clause links to the reading that was judged, and to its exact evidence. One with several "
    "readings is listed only if it fails on all of them."
)
_DISPUTES = (
    "The paper's words bear more than one reading here, and the verdict turns on which is meant. None of these "
    "clauses counts as refuted."
)
_CORES = "The kernel proved the algebra of these results, and not the rest."
_SLIPS = (
    " A slip, such as a wrong constant, leaves the argument standing. A gap does not, though the statement "
    "may still be true."
)


def _advice(links: Links) -> Iterator[Block]:
    for standing in links.shown.values():
        if standing.advice:
            count = len(standing.results)
            backing = Link(links.of_result(standing), "the claim" if count == 1 else f"the {count} claims")
            whose = " This result is ours, not the paper's." if standing.is_beyond_paper else ""
            blocks = [
                Paragraph(standing.advice, "lead"),
                Paragraph((Badge("proved"), whose, " See ", backing, " behind it.")),
            ]
            heading = standing.entry.name or standing.label
            yield Section(f"advice-{links.of_result(standing)}", heading, blocks, "advice")


def _by_standing(standings: list[Standing], links: Links, *, by_proof: bool) -> Fields:
    def badge(key: str, words: str, count: int) -> Badge:
        return Badge(key, f"{count} {words}{', with a real gap' * (key == 'invalid')}")

    rows = [
        (badge(key, words, len(sources)), [Paragraph(links.to_results(sources))])
        for key, words, sources in grouped(standings, by_proof=by_proof)
    ]
    return Fields(rows, "wide")


def _elsewhere(record: Record, links: Links) -> Rows:
    if ours := [standing for standing in links.shown.values() if standing.is_beyond_paper]:
        verdicts = counted(result.verdict for standing in ours for result in standing.results)
        yield Link(links.of_result(ours[0]), "Claims beyond the paper"), [Paragraph(verdicts)]
    if outcomes := [finding.outcome for study in record.studies for finding in study.findings]:
        whose = Styled("note", " They test our corrections too, so they are no score for the paper.")
        yield Link("measurements", "Findings of simulations"), [Paragraph((counted(outcomes), whose))]
    if outcomes := [comparison.outcome for block in record.blocks for comparison in block.comparisons]:
        yield Link("training", "Predictions in training"), [Paragraph(counted(outcomes))]
    if (board := record.scoreboard) and board.outcomes:
        when = Styled("note", " Recorded for this release.") if board.is_recorded else ()
        yield Link("scoreboard", f"Predictions of {board.name}"), [Paragraph((counted(board.outcomes), when))]
    if checks := [check for audit in record.audits for check in audit.checks]:
        doubted = sum(check.outcome == "inconsistent" and bool(check.doubt) for check in checks)
        remark = Styled("note", f" Of the inconsistent, {doubted} may have another cause.") if doubted else ()
        yield Link("tables", "Checks of the tables"), [Paragraph((counted(c.outcome for c in checks), remark))]


def _summary(printed: list[Standing], record: Record, links: Links) -> Iterator[Block]:
    yield from _advice(links)
    if printed:
        text = record.wording.around("Each is judged by the formulas that were entered for it.", "summary")
        failing = [standing for standing in printed if standing.has_failed]
        pointer: Line = ()
        if corrected := sum(standing.repair == "corrected here" for standing in failing):
            share = "each" if corrected == len(failing) else corrected
            pointer = (f" For {share} of those that fail, we give ", Link("failures", "what is true instead"), ".")
        yield Paragraph((Styled("strong", f"The paper's statements ({len(printed)})."), " ", text, pointer))
        yield _by_standing(printed, links, by_proof=False)
    if examined := [standing for standing in printed if standing.proof != "not examined"]:
        yield Paragraph((Styled("strong", f"Its printed proofs ({len(examined)})."), _SLIPS))
        yield _by_standing(examined, links, by_proof=True)
    if rows := list(_elsewhere(record, links)):
        yield from (Paragraph(Styled("strong", "The rest.")), Fields(rows, "wide"))


def _graph(standings: list[Standing], links: Links) -> list[Block]:
    if not (drawn := graph.drawable(standings)):
        return [Paragraph("The graph is too large to draw. Each result below says what it rests on.", "note")]
    how = f"An arrow runs from a result to one that uses it. {_MARK} Dashed arrows show where a mark comes from."
    how += " Results with no arrow are left out." * (len(drawn) < len(standings))
    figure = Figure("graph", graph.svg(drawn, links), "What rests on what, with each standing.", live=True)
    return [figure, Paragraph(how, "note")]


def _failures(standings: list[Standing], links: Links) -> Table:
    def rows(standing: Standing) -> Iterator[tuple[Line, ...]]:
        for k, clause in enumerate(standing.failing_clauses):
            result = links.to_result(standing.entry.source) if k else links.named(standing)
            instead = [links.judged(other) for other in corrections(clause, standing.repairs)]
            said = joined(readings.quoted([clause]), " ")
            yield result, said, links.judged(clause), joined(instead, ". ") or Styled("note", "None in this run.")

    head, found = ("Result", "The paper says", "Fails, as we read it", "True instead"), [*chain(*map(rows, standings))]
    if any(said for _, said, _, _ in found):
        return Table(head, found, (4, 7, 7, 8))
    return Table((head[0], *head[2:]), [(result, *rest) for result, _, *rest in found], (4, 7, 8))


def _statuses(standings: list[Standing], wording: Wording, links: Links) -> Section:
    def first(results: Sequence[Result], standing: Standing) -> Line:
        more = Link(links.of_result(standing), f"(and {len(results) - 1} more)")
        return links.to_claim(results[0]), (" ", Styled("note", more)) if results[1:] else ()

    def row(standing: Standing) -> tuple[Line, ...]:
        mark = " ‡" * bool(standing.rests_on_refuted and not standing.is_beyond_paper)
        ours: Line = Badge(standing.statement, standing.statement_words)
        if standing.has_failed:
            ours = (ours, " Fails: ", first(standing.failing_clauses, standing))
        elif standing.disputed("printed"):
            ours = (ours, " ", Link(links.of_result(standing), "See the readings"))
        elif standing.entry.still_open and standing.is_beyond_paper:
            ours = Link("open-problems", "See the open problems")
        repair: Line = Link(links.of_result(standing), standing.repair) if standing.repair else ""
        if standing.has_failed and standing.repairs:
            repair = ("In part: " * bool(standing.unrepaired), first(standing.repairs, standing))
        return links.named(standing, mark), standing.entry.status, ours, proof_line(standing, links), repair

    head = ("Result", "The paper", "Our verdict on the statement", "On the printed proof", "What replaces it")
    table = Table(head, [row(standing) for standing in standings], (11, 6, 14, 13, 13))
    anchor, place = slug(wording.json_keys.get("status", "status")), wording.status_place or "The paper's statuses"
    note = Paragraph(wording.around(_MARK, "statuses"), "note")
    return Section(anchor, f"{place}, and ours", [table, note], "overview")


def sections(record: Record, links: Links) -> Iterator[Section]:
    def explained(anchor: str, heading: str, how: str, part: str, table: Table) -> Section:
        return Section(anchor, heading, [Paragraph(record.wording.around(how, part), "note"), table], "overview")

    printed = [standing for standing in links.shown.values() if not standing.is_beyond_paper]
    yield Section("summary", "Summary", list(_summary(printed, record, links)))
    if any(graph.uses(printed).values()):
        yield Section("graph", "What rests on what", _graph(printed, links))
    if failed := [standing for standing in printed if standing.has_failed]:
        yield explained("failures", "What fails, and what is true", _FAILURES, "notation", _failures(failed, links))
    if table := readings.table(printed, links, named=True):
        yield explained("readings", "What depends on the reading", _DISPUTES, "readings", table)
    if rows := [(links.named(standing), standing.unchecked) for standing in printed if standing.statement == CORE]:
        table = Table(("Result", "Not machine-checked"), rows, (2, 5))
        yield explained("cores", "Where only the core is proved", _CORES, "cores", table)
    if listed := [standing for standing in links.shown.values() if standing.entry.status]:
        yield _statuses(listed, record.wording, links)
