"""Prints the manual's page on the library, from the lemmas themselves."""

from collections.abc import Iterator

from matchproof.theory.language.claim import texts
from matchproof.theory.library.lemmas import TOPICS
from matchproof.theory.library.record import Lemma

HEADING = """# The library of lemmas

The prover applies these by itself where it sees a use for them. To point it at one, name it in a claim's
[`use`](claim-language.md#lemmas). None is trusted: each is a derivation by the kernel's rules, which becomes part of
the certificate of any proof that needs it. `X ~ law(real)` is a `random` variable, and a lemma speaks only of the laws
for which its means exist.

`python -m matchproof.theory.library > docs/library.md` writes this page.
"""


def _code(text: str) -> str:
    return "`" + " ".join(text.split()) + "`"


def _entry(lemma: Lemma) -> Iterator[str]:
    table = lemma.table
    declared = [f"{name}: {kind}" for name, kind in table.get("let", {}).items()]
    names = ", ".join([*declared, *(f"{name} ~ {law}" for name, law in table.get("random", {}).items())])
    defined = [f"{name} = {text}" for name, text in table.get("define", {}).items()]
    yield f"**`{lemma.name}`.** {' '.join(table['title'].splitlines()[0].split()).removesuffix('.')}.\n"
    for word, parts in (("For", [names] * bool(names)), ("With", defined), ("If", texts(table, "assume"))):
        yield from [f"- {word} {' and '.join(map(_code, parts))}"] * bool(parts)
    yield f"- Then {_code(table['show'])}\n"


def page() -> str:
    lines = [HEADING]
    for topic in TOPICS:
        own = [each for each in vars(topic).values() if isinstance(each, Lemma)]
        lines.append(f"## {topic.__name__.rpartition('.')[2].replace('_', ' ').capitalize()}\n")
        lines += [line for lemma in own if lemma.derive.__module__ == topic.__name__ for line in _entry(lemma)]
    return "\n".join(lines)


if __name__ == "__main__":
    print(page(), end="")
