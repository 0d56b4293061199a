"""Tables as people paste them, and `matchproof audit`."""

import re
from fractions import Fraction

import pytest
from places import ROOT

from matchproof.tables.audit import budget
from matchproof.tables.audit.figures import figures_in
from matchproof.tables.audit.file import audit_file
from matchproof.tables.audit.markup import plain_cell
from matchproof.tables.audit.table import read_table
from matchproof.theory.language.spelling import ExpressionError

EXAMPLE = ROOT / "examples" / "tables.toml"

LATEX = r"""
\begin{table}[t]
\caption{Results, in \% \& points.}
\begin{tabular}{@{}l|c p{2cm}@{}}  % two columns
\toprule
\textbf{Method} & Acc & $\Delta$ \\ \midrule
% Old & 1.0 & 2.0 \\
Base net~\cite{he} & $85.30_{\pm 0.2}$ & -- \\[2pt]
\rowcolor{gray!20} Ours & \textbf{1{,}234.5}\% &
   $-0.5$ \\ % the best
\specialrule{1pt}{0pt}{0pt}
\end{tabular}
\end{table}
"""
PASTES = {
    "markdown": "| Method | Acc | Δ |\n|:--|--:|:-:|\n| Base net | 85.30 ± 0.2 | — |\n| *Ours* | **1234.5%** | −0.5 |",
    "bare markdown": "Method | Acc | Δ\n--- | --- | ---\nBase net | 85.30+/-0.2 |\nOurs | __1234.5__ | -0.5",
    "indented": "\t|Method|Acc|Δ|\n\n\t|[Base net](x)|85.30 (0.2)|-|\n  |Ours|<b>1234.5</b>†|&minus;.5|",
    "csv": 'Results,,\nMethod,Acc,Δ,\n"Base net",85.30±0.2,n/a,\n,,\nOurs,"**1,234.5**",-0.5,',
    "german csv": "Method;Acc;Δ\nBase net;85,30 ± 0,2;\nOurs;**1.234,5** %;-0,5",
    "tabs": "\tAcc\tΔ\nBase net\t85.30 ± 0.2\t\nOurs\t**1\u202f234.5**\t–0.5",
    "spaces": "Method    Acc          Δ\n--------\nBase net  85.30 ± 0.2  -\nOurs      **1234.5**   -0.5",
    "spaces and commas": "Method  Acc  Δ\nBase net  85,30 ± 0,2  -\nOurs  **1234,5**  -0,5",
    "pdf": "Method Acc Δ\nBase net 85.30 ± 0.2 –\nOurs **1234.5** −0.5",
    "no corner": "Acc,Δ\nBase net,85.30 ± 0.2,-\nOurs,**1234.5**,-0.5",
    "spreadsheet": '\t\t"Acc\n"\t\tΔ\n\t"Base\nnet"\t８５．３０ ± 0.2\t\t\n\tOurs\t**1234.5**\t\t-0.5',
    "among prose": "> ## Results\n> Words.\n> More.\n> |Method|Acc|Δ|\n> |-|-|-|\n> |Base net|85.30 ± 0.2|-|\n"
    "> |Ours|**1234.5**|-0.5|\n> A note.\n> Another.",
    "caption": "Table 1: Accuracy, by method\nMethod,Acc,Δ\nBase net,85.30±0.2,\nOurs,**1234.5**,-0.5",
    "title and note": "Scores, by method, in %\n\nMethod,Acc,Δ\nBase net,85.30±0.2,\nOurs,**1234.5**,-0.5\n\n"
    "Mean of 3 seeds, 200 images",
    "terminal": "┏━━┳━━┳━━┓\n┃Method┃Acc┃Δ┃\n┡━━╇━━╇━━┩\n│Base net│85.30±0.2││\n│Ours│**1234.5**│-0.5│\n└──┴──┴──┘",
    "generated latex": LATEX.replace("Base net", r"\begin{tabular}[c]{@{}l@{}}Base\\ net\end{tabular}"),
    "latex": LATEX,
    "latex rows": "Method & Acc & $\\Delta$\nBase net & 85.30% $\\pm$ 0.2 & ---\nOurs & {\\bf 1234.5} & \\textminus0.5",
}


def figures_of(table):
    return {
        (x.row, x.column): (x.value, 2 * x.slack, x.bold, x.spread and x.spread.value) for x in table.figures.values()
    }


@pytest.mark.parametrize("form", PASTES)
def test_each_way_to_paste_gives_the_same_figures(form):
    assert figures_of(read_table("t", PASTES[form])) == {
        ("Base net", "Acc"): (Fraction("85.3"), Fraction("0.01"), False, Fraction("0.2")),
        ("Ours", "Acc"): (Fraction("1234.5"), Fraction("0.1"), True, None),
        ("Ours", "Δ"): (Fraction("-0.5"), Fraction("0.1"), False, None),
    }


@pytest.mark.parametrize(
    ("raw", "value", "last_place", "bold"),
    [
        ("0.53**", "0.53", "0.01", False),
        ("0.53*** (0.10)", "0.53", "0.01", False),
        ("***0.53***", "0.53", "0.01", True),
        ("**0.53**±0.1", "0.53", "0.01", True),
        ("85.3¹", "85.3", "0.1", False),
        (r"85.3$^{\dagger}$", "85.3", "0.1", False),
        ("85.3<sup>a</sup>", "85.3", "0.1", False),
        (r"$\mathbf{85.3}${\scriptsize$\pm$0.2}", "85.3", "0.1", True),
        (r"\textcolor{red}{\underline{+3}}", "3", "1", False),
        (r"\phantom{0}9.0\,\%", "9", "0.1", False),
        (r"$1.20 \times 10^{-3}$", "0.0012", "0.00001", False),
        ("1.2×10⁻³", "0.0012", "0.0001", False),
        ("3E4", "30000", "10000", False),
        (r"77.0 \textcolor{red}{$\downarrow$1.2}", "77", "0.1", False),
        (r"0.3\textsubscript{0.1}", "0.3", "0.1", False),
        (r"0.3\textsuperscript{2}", "0.3", "0.1", False),
        ("2.6×", "2.6", "0.1", False),
        ("1.17 [0.92, 1.44]", "1.17", "0.01", False),
        ("**1.836** (−0.8%)", "1.836", "0.001", True),
    ],
)
def test_one_cell(raw, value, last_place, bold):
    cell = plain_cell(raw)
    figure, _ = figures_in(cell.text)
    assert (figure.value, 2 * figure.slack, cell.bold) == (Fraction(value), Fraction(last_place), bold)


@pytest.mark.parametrize("raw", ["85.3/90.1", "3-5", "<0.001", r"85\std{2}", r"\pair{85}{2}", "1.2.3", "12,34", "10^5"])
def test_what_is_not_one_figure_is_not_guessed(raw):
    assert figures_in(plain_cell(raw).text) == (None, None)


def test_headings_over_two_lines_and_labels_over_two_columns():
    rows = r"""
        \multirow{2}{*}{Data} & \multirow{2}{*}{Model} & \multicolumn{2}{c}{Clean} & \multicolumn{2}{c|}{Noisy} \\
        \cmidrule(lr){3-4} & & 1 & 5 & 1 & 5 \\ \hline
        \multirow{2}{*}{MNIST} & SVM & 1 & 2 & 3 & 4 \\
        & $k$-NN & 5 & 6 & 7 & 8 \\
    """
    table = read_table("t", rows)
    assert table.labels == ("MNIST SVM", "MNIST k-NN")
    assert table.printed.columns == ("Clean 1", "Clean 5", "Noisy 1", "Noisy 5")
    assert [figure.value for figure in table.figures.values()] == list(range(1, 9))


def test_an_ampersand_in_a_word_separates_nothing():
    assert read_table("t", "Q&A set, F1\nR&D, 1.0\nOther, 2.0").labels == ("R&D", "Other")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("Net,Clean,Shifted\nBase,91.5,71,0\nOurs,91.0,84,3", "4 cells, but the headings have 3"),
        ("Method Clean Shifted\nResNet 50 91.5 71.0\nResNet 18 91.0 84.3", "4 cells, but the headings have 3"),
        ("Base|91.5|71.0|80.2\nOurs|91.0|84.3|87.7", "put a line of headings above it"),
        ("Base|91.5 ± 0.2\nOurs|91.0 ± 0.1", "put a line of headings above it"),
        ("m;n\na;1.234\nb;2.500", "1.234 can be read in two ways"),
    ],
)
def test_a_table_that_would_be_misread_is_refused(rows, cause):
    with pytest.raises(ExpressionError, match=cause):
        read_table("t", rows)


def test_figures_may_head_the_columns():
    assert read_table("t", "σ|0.1|0.5|1.0\na|1|2|3").printed.columns == ("0.1", "0.5", "1.0")


def test_a_comma_that_can_be_read_two_ways_is_not_guessed():
    with pytest.raises(ExpressionError, match="1,234 can be read in two ways"):
        read_table("t", "m|x\na|1,234")
    assert [read_table("t", "m|x\na|1,234", decimal=mark).figure(0, 0).value for mark in ".,"] == [
        1234,
        Fraction("1.234"),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("'''", '"""').encode(),
        lambda text: text.replace("\\", "\\\\").replace("'''", '"""').encode(),
        lambda text: re.sub(r'"([^"\n]*)"', r"“\1”", text).encode(),
        lambda text: f"```toml\n{text}```".encode(),
    ],
)
def test_a_file_as_people_save_it(write, saved):
    assert audit_file(write(saved(EXAMPLE.read_text(encoding="utf-8")))) == audit_file(EXAMPLE)


GOOD = "[t]\nrows = '''\nm | x\na | 1.0\nb | 2.0\n'''\n[fine]\ncheck = 't[b, x] > t[a, x]'\n"


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("[s]\nchek = '1 = 1'", r":10: \[s\] chek: unknown key; did you mean 'check'"),
        ("[s]\nsays = 'so'", r":9: \[s\]: give a statement a 'check'"),
        ("[s]\ncheck = 3", r":10: \[s\] check: must be text"),
        (
            "[s]\ncheck = ['1 = 1',\n'1 = t[c, x]']",
            r":11: \[s\] check column 5: there is no row 'c'; there are 'a', 'b'",
        ),
        ("[s]\ncheck = '1 = 1'\ndoubt = 'yes'", r":11: \[s\] doubt: must be 'conversion' or"),
        ("[s]\ncheck = '1 = 1", r":10: \[s\] column \d+: not valid TOML"),
        ("[fine]\ncheck = '1 = 1'", r":9: \[fine\]: this id is used twice"),
        ("[u]\nrows = '''\nm|x|y\na|1|2\nb|1\n'''", r":13: \[u\] rows column 1: this row has 2 cells"),
        ("[u]\nrows = ''", r":10: \[u\] rows: no columns"),
        ("[u]\nrows = ['m|x', 'a|b']", r"holds no figure"),
        ("[u]\nrows = ['m|x', 'a|1']\nbold = 'best'", r":11: \[u\] bold: write \"highest in column\""),
        ("[u]\nrows = ['m|x', 'a|1']\nbold = 'lowest in row'", r"no cell is bold"),
        ("[u]\nrows = ['m|x', 'a|**1**']\nbold = 'lowest in row'\nskip = 'y'", r":12: \[u\] skip: there is no row or"),
        ("[u]\nrows = ['m|x', 'a|1']\nskip = 'x'", r"no effect without"),
    ],
)
def test_a_fault_is_placed_and_the_rest_is_still_checked(write, extra, message):
    audit, (problem,) = audit_file(write(GOOD + extra))
    assert re.search(message, str(problem)), problem
    assert [(check.id, check.outcome) for check in audit.checks] == [("fine", "consistent")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "nothing to check"), ("format_version = 2\n" + GOOD, "format_version 2"), (b"\x81\x8d", "is not text")],
)
def test_a_file_that_cannot_be_used(write, text, cause):
    audit, (problem,) = audit_file(write(text))
    assert audit is None and cause in problem.cause


def column(cells, more=""):
    return f"[u]\n{more}\nrows = '''\nm|x\n" + "".join(f"r{k}|{cell}\n" for k, cell in enumerate(cells)) + "'''\n"


VAST = {
    "powers": ("", "9**9**9 = 1", "there are no powers"),
    "brackets": ("", "(" * 10_000 + "1" + ")" * 10_000 + " = 1", "too long, with over 2,000 characters"),
    "digits": ("", "9" * 50 + " = 1", "40 digits"),
    "exponent": ("", "1e99999 = 1", "3 in its exponent"),
    "growth": ("", " * ".join(["1e999"] * 140) + " = 1", "over 2,000 digits"),
    "ranges": ("", "t[" + "a..b|" * 300 + "a, " + "x|" * 200 + "x] + 1 > 0", "over 200,000 steps"),
    "nested sums": (column(range(1, 31)), "sum(u[*, x] * " * 8 + "1" + ")" * 8 + " = 1", "over 200,000 steps"),
    "long table": (column([1] * 100_000), "1 = 1", "at most 200,000 characters"),
    "many cells": (column(["1|" * 2000] * 11), "1 = 1", "at most 20,000 cells"),
    "open marks": (column([" __a" * 1200] * 30), "1 = 1", "over 200,000 steps"),
}


@pytest.mark.parametrize("form", VAST)
def test_what_is_vast_is_refused_and_the_rest_is_still_checked(write, form):
    table, check, cause = VAST[form]
    audit, (problem,) = audit_file(write(f"{table}[s]\ncheck = '{check}'\n{GOOD}"))
    assert cause in problem.cause and (audit.checks[-1].id, audit.checks[-1].outcome) == ("fine", "consistent")


def test_the_work_on_a_ranking_and_on_a_file_is_bounded(write, monkeypatch):
    monkeypatch.setattr(budget, "CHECK_STEPS", 2_000)
    monkeypatch.setattr(budget, "FILE_STEPS", 4_000)
    text = GOOD + column([f"**{k}.0**" for k in range(30)], "bold = 'highest in column'")
    audit, problems = audit_file(write(text + "".join(f"[s{k}]\ncheck = 't[b, x] > 1'\n" for k in range(100))))
    assert "over 2,000 steps" in problems[0].cause and "the file takes over 4,000 steps" in problems[-1].cause
    assert len(audit.checks) > 10 and len(audit.checks) + len(problems) == 102
    assert not audit_file(write(GOOD))[1]


def test_ids_with_dots_and_hyphens_and_statements_in_a_list(write):
    text = (
        "[table-4.1]\nrows = ['m|x', 'a|3', 'b|1']\n" + "[[claim]]\ncheck = 'table-4.1[a,x]-table-4.1[b,x] = 2'\n" * 2
    )
    audit, problems = audit_file(write(text))
    assert not problems and [(c.id, c.outcome) for c in audit.checks] == [(f"claim-{k}", "consistent") for k in (1, 2)]


def test_the_command_reports_the_three_slips_in_the_example(cli, tmp_path):
    done = cli("audit", EXAMPLE, "--json", "--out", tmp_path)
    assert done.returncode == 1
    wrong = {c["id"]: c for c in done.document["audits"][0]["checks"] if c["outcome"] != "consistent"}
    assert list(wrong) == ["t1-bold-5", "fewer-errors", "test-set"]
    assert wrong["test-set"]["spots"] == [{"table": "t1", "row": 2, "column": 2}]
    assert {path.name for path in tmp_path.iterdir()} >= {"index.html", "report.json"}


def test_exit_status(cli, write, tmp_path):
    good = write(GOOD + "[tie]\ncheck = '1.0 > 1.0'")
    assert cli("audit", good).returncode == 0
    done = cli("audit", tmp_path / "absent.toml", good, EXAMPLE, "--json")
    assert done.returncode == 2 and "absent.toml: cannot be read" in done.stderr
    assert len(done.document["audits"]) == 2 and len(done.document["errors"]) == 1


def test_the_manual_shows_what_the_command_prints(cli, write):
    page = (ROOT / "docs" / "audit.md").read_text(encoding="utf-8")
    text, shown = (re.search(rf"```{kind}\n(.*?)```", page, re.DOTALL)[1] for kind in ("toml audit", "console"))
    assert cli("audit", write(text)).stdout.splitlines() == shown.splitlines()[1:]
