"""The examples in the architecture page are all that a new operator, lemma, tactic and paper need."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from manual import blocks
from places import ROOT

PAGE = ROOT / "docs" / "architecture.md"
HOMES = ("operators/scalars.py", "library/scalars.py", "search/operations/tangents.py")


@pytest.mark.slow
def test_an_operator_a_lemma_and_a_tactic_need_only_their_records(tmp_path):
    for folder in ("matchproof", "tests"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    theory = tmp_path / "matchproof" / "theory"
    for home, code in zip(HOMES, blocks(PAGE, "python"), strict=True):
        with (theory / home).open("a", encoding="utf-8") as file:
            file.write(f"\n\n{code}")
    schedule = theory / "search" / "schedule.py"
    schedule.write_text(schedule.read_text().replace("TACTICS = (", "TACTICS = (tangents.monotone_exp,"))

    def python(*arguments):
        command, environment = [sys.executable, *arguments], os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    generic = python("-m", "pytest", "tests/theory", "-v", "-k", "expm1 or square-of-a-sum or monotone_exp")
    assert generic.returncode == 0, generic.stdout
    for new in ("expm1", "square-of-a-sum", "monotone_exp"):
        assert f"[{new}] PASSED" in generic.stdout
    claims = "".join(f'[c{k}]\nlet = {{ x = "real" }}\nshow = "expm1(x) > {k}"\n' for k in (-1, 0))
    (tmp_path / "expm1.toml").write_text(claims)
    checked = json.loads(python("-m", "matchproof", "check", "expm1.toml", "--json", "--no-advice").stdout)
    assert [claim["verdict"] for claim in checked["claims"]] == ["proved", "refuted"]


def test_a_paper_needs_only_its_folder(command, tmp_path):
    (tmp_path / "order" / "claims").mkdir(parents=True)
    (tmp_path / "order" / "paper.toml").write_text(*blocks(PAGE, "text"))
    (tmp_path / "order" / "claims" / "traces.toml").write_text(*blocks(PAGE, "toml"))
    done = command("verify", "--paper", "order", "--json")
    assert done.returncode == 0 and [entry["statement"] for entry in done.document["ledger"]] == ["true"]
