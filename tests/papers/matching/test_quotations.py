"""What the claims quote is in the paper, at the place that they name."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

import pytest
from places import SHARED

from matchproof.papers.matching import statements
from matchproof.theory.language.claim import quotes

PAPER = SHARED / "paper.txt"
needs_paper = pytest.mark.skipif(not PAPER.exists(), reason="the paper is not beside this checkout")

QUOTED = sorted({passage for claim in statements.stated() for passage in quotes(claim.table).items()})
SIGNS = """Sigma:Σ sigma:σ lambda:λ mu:μ rho:ρ phi:φ Phi:Φ delta:δ Delta:Δ gamma:γ Theta:Θ Omega:Ω Pi:Π infty:∞ in:∈
    geq:≥ leq:≤ gtrsim:≳ approx:≈ propto:∝ perp:⊥ top:T int:∫ partial:∂ nabla:∇ sqrt:√ cdot:· cap:∩ setminus:∖ iff:⟺
    supseteq:⊇ rightarrow:→ xrightarrow:→ to:→ text: mathcal: mathbb: left: right:"""
COMMANDS = dict(pair.split(":") for pair in SIGNS.split())
ACCENTS = {"hat": "\u0302", "tilde": "\u0303", "not": "\u0338"}


def plain(text):
    """LaTeX and its plain-text form come out alike. Spaces, brackets and the height of a symbol are lost."""
    accented = r"\\(hat|tilde|not)(\{[^{}]*\}|\\[A-Za-z]+)"
    text = re.sub(accented, lambda found: found[2].strip("{}") + ACCENTS[found[1]], text)
    text = re.sub(r"\\([A-Za-z]+)", lambda found: COMMANDS.get(found[1], found[0]), text.replace(r"\|", "‖"))
    text = re.sub(r"\\frac(.*?\})(?=\{)", r"\1/", text)
    text = unicodedata.normalize("NFKD", text.replace("^*", "∗").replace("′", "'")).replace("−", "-")
    return re.sub(r"[\s$\\{}()_^]|quad", "", text)


@cache
def places():
    """The text of each numbered section, and of each numbered statement."""
    found, section, statement = defaultdict(str), "", ""
    for line in PAPER.read_text(encoding="utf-8").splitlines():
        if heading := re.match(r"#+ (A\.\d+|[\d.]+) ", line):
            section, statement = f"{'Appendix' if heading[1][0] == 'A' else 'Section'} {heading[1]}", ""
        elif line.startswith("**"):
            statement = line.split("**")[1]
        for place in (section, statement):
            found[place] += plain(line).replace("*", "")
    return found


def is_at(place, words):
    pieces = [re.escape(plain(piece).replace("*", "∗")) for piece in words.split("…")]
    return bool(re.search(".{0,300}".join(pieces), places()[place]))


@needs_paper
@pytest.mark.parametrize(("place", "words"), QUOTED)
def test_the_paper_says_what_is_quoted(place, words):
    assert is_at(place, words)


@needs_paper
def test_a_wrong_word_symbol_or_place_is_noticed():
    assert is_at("Lemma A.3", "In particular D_Q ≥ D̃_Q − O(σ⁴) … small σ")
    assert not is_at("Lemma A.3", "In particular D_Q ≥ D̃_Q − O(σ³)")
    assert not is_at("Lemma A.3", "In general D_Q ≥ D̃_Q − O(σ⁴)")
    assert not is_at("Lemma A.4", "In particular D_Q ≥ D̃_Q − O(σ⁴)")


def test_every_refutation_of_the_paper_quotes_it():
    refuted = [claim for claim in statements.stated() if claim.table["expect"] in ("refuted", "ill-posed")]
    assert refuted
    assert [claim.id for claim in refuted if not quotes(claim.table)] == []
