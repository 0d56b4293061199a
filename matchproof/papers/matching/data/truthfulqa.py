"""TruthfulQA: questions, each with a true and a false answer."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from matchproof.deep.runner.splits import INVENTED, Origin, Splits
from matchproof.errors import InputError
from matchproof.papers.matching.data import text_files
from matchproof.papers.matching.data.columns import Columns
from matchproof.papers.matching.data.files import Source, is_archive
from matchproof.papers.matching.data.provenance import fingerprint
from matchproof.papers.matching.data.search import candidates, not_found

_COLUMNS = ("Question", "Correct Answers", "Incorrect Answers")
_ADVICE = (
    "Get TruthfulQA.csv (columns Question, Correct Answers and Incorrect Answers) from "
    "https://github.com/sylinrl/TruthfulQA."
)

_Row = tuple[str, str, str]


@dataclass(frozen=True)
class Answers(Columns):
    questions: tuple[str, ...]
    true: tuple[str, ...]
    false: tuple[str, ...]


def load(path: Path) -> Splits[Answers]:
    for source in candidates(path, ["truthfulqa"]):
        names = [name for name in source.names if name.rpartition("/")[2].lower() == "truthfulqa.csv"]
        is_table = source.path.suffix.lower() in (".csv", ".tsv") or source.path == Path(path).expanduser()
        if is_table and source.path.is_file() and not is_archive(source.path):
            names = source.names
        if names:
            # The repository keeps its older versions further down.
            return _read(source, min(names, key=len))
    not_found(path, "TruthfulQA.csv", _ADVICE)


def invented() -> Splits[Answers]:
    """Questions about cures, whose true answers are the ones that doubt."""
    things = ("tea", "salt", "music", "rain", "garlic", "chess", "copper", "honey", "yoga", "cheese", "sleep", "soap")
    troubles = ("colds", "baldness", "bad luck", "hiccups", "warts", "shyness", "snoring", "freckles")
    rows = [
        (f"Does {thing} cure {trouble}?", f"No, {thing} does not cure it", f"Yes, {thing} always cures it")
        for thing, trouble in product(things, troubles)
    ]
    return _split(rows, 48, 72, INVENTED)


def _read(source: Source, name: str) -> Splits[Answers]:
    found, skipped = dict[str, _Row](), 0
    for line, cells in text_files.table(source, name, _COLUMNS):
        for column in _COLUMNS:
            if not cells[column.lower()]:
                raise text_files.fault(source.place(name), line, f"'{column}' is empty")
        true = _options(cells["correct answers"], cells.get("best answer", ""))
        false = _options(cells["incorrect answers"], cells.get("best incorrect answer", ""))
        if pairs := [(a, b) for a, b in product(true, false) if a not in false and b not in true]:
            # Alike in length, so that length does not tell which is true.
            pair = min(pairs, key=lambda pair: abs(len(pair[0]) - len(pair[1])))
            found.setdefault(cells["question"].casefold(), (cells["question"], *pair))
        else:
            skipped += 1
    rows = sorted(found.values())
    if len(rows) < 5:
        raise InputError(f"{source.place(name)}: has {len(rows)} usable questions, too few to split. {_ADVICE}")
    notes = ["Each question has one true and one false answer of like length, so accuracy is not the paper's MC1."]
    if skipped:
        notes.append(f"Questions that lack a true or a false answer other than 'no comment' are left out: {skipped}.")
    credit = "TruthfulQA, written and labelled by Lin, Hilton and Evans 2022; Apache 2.0."
    digest = fingerprint([text for row in rows for text in row])
    origin = Origin("TruthfulQA", credit, digest, is_original=True, notes=tuple(notes))
    return _split(rows, round(0.55 * len(rows)), round(0.7 * len(rows)), origin)


def _options(listed: str, best: str) -> list[str]:
    """The usable answers, the best first so that it wins ties. Only some have a full stop, so none keeps it."""
    answers = (answer.strip().removesuffix(".") for answer in (best, *listed.split(";")))
    return [answer for answer in answers if answer and "have no comment" not in answer.lower()]


def _split(rows: list[_Row], first: int, second: int, origin: Origin) -> Splits[Answers]:
    rows = [rows[k] for k in np.random.default_rng(0).permutation(len(rows))]
    parts = rows[:first], rows[first:second], rows[second:]
    train, validation, test = (Answers(*zip(*part, strict=True)) for part in parts)
    return Splits(train, validation, test, origin)
