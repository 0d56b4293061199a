"""The recorded results: that they are whole, that they test today's predictions, and that the manual agrees."""

import json
import re
import runpy
import shutil
from dataclasses import replace

import pytest
from places import ROOT, STORED

from matchproof.errors import InputError
from matchproof.numerics import statistics
from matchproof.papers.matching import blocks, scoreboard
from matchproof.reports import content, report_json
from matchproof.reports.formats import markdown, page
from matchproof.reports.record import Record

RECORDED = scoreboard.latest(scoreboard.RECORDED)


def test_all_thirteen_are_recorded_on_real_data_with_no_piece_of_it():
    assert [each.block for each in RECORDED] == list(blocks.THIRTEEN)
    for each in RECORDED:
        assert each.scale == "cpu" and each.minutes / 2 <= 30
        for part in each.parts:
            assert "invented" not in part.data and not part.samples
            assert all(len(arm.runs) == len(each.seeds) for arm in part.arms.values())


@pytest.mark.parametrize("recorded", RECORDED, ids=lambda each: each.block)
def test_a_record_tests_the_blocks_predictions_and_follows_from_its_runs(recorded):
    pytest.importorskip("torch")
    block, parts = blocks.load(recorded.block), {part.name: part for part in recorded.parts}
    assert tuple(finding.prediction for finding in recorded.findings) == block.predictions
    assert [list(part.arms) for part in recorded.parts] == [list(part.arms) for part in block.parts]
    for finding in (finding for finding in recorded.findings if not finding.remark):
        each, found = finding.prediction, finding.difference
        first, second = (
            [run[each.metric] for run in parts[each.part].arms[arm].runs.values()] for arm in (each.first, each.second)
        )
        gaps = [a - b if each.margin is None else a / b - 1 for a, b in zip(first, second, strict=True)]
        assert found.mean == pytest.approx(sum(gaps) / len(gaps))
        judged = statistics.is_positive(found) if each.margin is None else statistics.is_within(found, each.margin)
        assert finding.outcome == judged


def test_the_manual_holds_the_recorded_figures():
    script = runpy.run_path(str(ROOT / "benchmarks" / "scoreboard.py"))
    assert script["page"]() == (ROOT / "docs" / "experiments.md").read_text(encoding="utf-8")
    assert all(f"| {block} " in script["page"]() for block in blocks.THIRTEEN)


def test_a_report_says_that_the_results_are_recorded_and_what_was_not_run():
    record = Record("verify", 0, scoreboard=scoreboard.board(RECORDED, is_recorded=True))
    text = markdown.render(content.compose(record))
    assert "recorded for this release" in text and re.search(r"Not run.*scale.*GPU", text)
    assert all(entry["recorded"] for entry in json.loads(report_json.dumps(record))["scoreboard"])


def test_a_folders_largest_scale_is_shown_unless_a_block_was_just_run(tmp_path):
    cpu, smoke = RECORDED[0], replace(RECORDED[0], scale="smoke")
    for each in (cpu, smoke):
        scoreboard.save(each, tmp_path)
    assert [each.scale for each in (*scoreboard.latest(tmp_path), *scoreboard.latest(tmp_path, smoke))] == [
        "cpu",
        "smoke",
    ]


def test_a_file_that_is_no_result_is_named(tmp_path):
    (tmp_path / "T1-cpu.json").write_text('{"format_version": 1, "block": "T1"}')
    with pytest.raises(InputError, match=r"T1-cpu\.json is not a block's result"):
        scoreboard.latest(tmp_path)


def test_a_result_of_the_first_format_still_opens_and_its_text_stays_text(tmp_path):
    """Never regenerate the stored file."""
    shutil.copy(STORED / "block-1.json", tmp_path / "T6B-smoke.json")
    (stored,) = scoreboard.latest(tmp_path)
    samples = stored.parts[0].samples | {"truth": [{"text": "<script>alert(1)</script>"}] * 5}
    shown = replace(stored, parts=[replace(stored.parts[0], samples=samples)])
    html = page.render(content.compose(Record("run", 0, scoreboard=scoreboard.board((shown,)))))
    assert len(stored.findings) == 15 and "&lt;script&gt;alert" in html and "<script>alert" not in html
