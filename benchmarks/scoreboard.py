"""Records the thirteen blocks' results for a release, and writes their tables into the manual.

matchproof run all --data DATA --out OUT && python benchmarks/scoreboard.py OUT
"""

import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from matchproof.papers.matching import scoreboard
from matchproof.reports.phrases import change, interval, measure

PAGE = Path(__file__).parent.parent / "docs" / "experiments.md"


def table(head, rows):
    return "\n".join("| " + " | ".join(row) + " |" for row in (head, ["---"] * len(head), *rows))


def tables(experiments):
    board = [
        (
            f"{each.block} {part.name}".strip(),
            part.paper,
            change(part),
            interval(part.gain),
            *(a.word for a in part.answers),
        )
        for each in experiments
        for part in each.parts
    ]
    head = ("block", "the paper", "ours, plain → matched", "gain", "beats plain?", "the controls?", "augmentation?")
    runs, contradicted = [], []
    for each in experiments:
        papers = [f for f in each.findings if f.prediction.source != "ours"]
        counts, data = Counter(f.outcome for f in papers), "; ".join(dict.fromkeys(part.data for part in each.parts))
        tally = (str(counts[outcome]) for outcome in ("confirmed", "contradicted", "inconclusive"))
        runs.append((each.block, data, str(len(each.seeds)), f"{each.minutes:.0f}", *tally))
        contradicted += [
            (
                each.block,
                f.prediction.text,
                f.prediction.source,
                measure(f, each.parts),
                interval(f.difference),
            )
            for f in papers
            if f.outcome == "contradicted"
        ]
    return {
        "board": table(head, board),
        "runs": table(("block", "data", "seeds", "core-minutes", "confirmed", "contradicted", "inconclusive"), runs),
        "contradicted": table(("block", "prediction", "from", "measure", "difference"), contradicted),
    }


def page():
    text = PAGE.read_text(encoding="utf-8")
    for name, content in tables(scoreboard.latest(scoreboard.RECORDED)).items():
        before, start, rest = text.partition(f"<!-- {name} -->")
        text = f"{before}{start}\n\n{content}\n\n{rest[rest.index('<!-- end -->') :]}"
    return text


if __name__ == "__main__":
    for experiment in scoreboard.latest(Path(sys.argv[1]) / "runs") if sys.argv[1:] else ():
        # The samples are pieces of the data sets, which are not ours to pass on.
        parts = [replace(part, samples={}) for part in experiment.parts]
        scoreboard.save(replace(experiment, parts=parts), scoreboard.RECORDED)
    PAGE.write_text(page(), encoding="utf-8")
