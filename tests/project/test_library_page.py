"""The manual lists the library as it is."""

from places import ROOT

from matchproof.theory.library.__main__ import page
from matchproof.theory.library.lemmas import LEMMAS, named


def test_the_page_is_the_one_that_the_library_gives():
    text = (ROOT / "docs" / "library.md").read_text(encoding="utf-8")
    assert text == page(), "run python -m matchproof.theory.library > docs/library.md"
    assert all(text.count(f"**`{name}`.**") == 1 and named(name) is lemma for name, lemma in LEMMAS.items())
