"""Transcribed speech in familiar and in other accents: LibriSpeech, or the Free Spoken Digit Dataset (FSDD)."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from matchproof.deep.runner.splits import INVENTED, Domains, Origin, Splits
from matchproof.errors import InputError
from matchproof.papers.matching.data import text_files
from matchproof.papers.matching.data.columns import Columns
from matchproof.papers.matching.data.files import Source
from matchproof.papers.matching.data.provenance import fingerprint
from matchproof.papers.matching.data.recordings import RATE, SOUND, Recordings, Wave
from matchproof.papers.matching.data.search import either, not_found, search

DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
# FSDD's speakers, with the accents of its metadata: 0 US, 1 German, 2 Belgian French, 3 Greek.
ACCENTS = {"jackson": 0, "theo": 0, "lucas": 1, "nicolas": 2, "yweweler": 1, "george": 3}

_POOL = ("lucas", "nicolas")
_RECORDING = re.compile(rf"(?:.*/)?(\d)_({'|'.join(ACCENTS)})_(\d+){SOUND}", re.IGNORECASE)
_NEEDED = ("train-clean-100", "dev-clean", "test-clean", "dev-other", "test-other")
_SUBSETS = (*_NEEDED, "train-other-500")
_TRANSCRIPT = re.compile(rf"((?:.*/)?({'|'.join(_SUBSETS)})/(\d+)/(\d+)/)\3-\4\.trans\.(?i:txt)")
_ADVICE = (
    f"The paper's data is LibriSpeech: get {', '.join(_NEEDED)} from https://www.openslr.org/12 and unpack them "
    "(LibriSpeech/dev-clean/84/121123/ holds .flac files and 84-121123.trans.txt). The stand-in is "
    "https://github.com/Jakobovski/free-spoken-digit-dataset (recordings/0_george_0.wav and so on, zipped or not)."
)


@dataclass(frozen=True)
class Speech(Columns):
    """Utterances. `waves` are at 16 kHz, and `texts` in lower case. Accent 0 is the familiar one."""

    waves: Recordings | tuple[Wave, ...]
    texts: tuple[str, ...]
    speakers: NDArray[np.int64]
    accents: NDArray[np.int64]


class _Row(NamedTuple):
    name: str
    text: str
    speaker: int
    accent: int


def load(path: Path, *, papers: bool = False) -> Domains[Speech]:
    return either(
        lambda: search(path, ["librispeech"], _librispeech, _SUBSETS),
        lambda: search(path, ["fsdd", "free-spoken-digit", "recordings"], _fsdd),
        papers,
    ) or not_found(path, "LibriSpeech or FSDD", _ADVICE)


def invented() -> Domains[Speech]:
    """Random speech in which each word is a tone. A speaker shifts its pitch a little, and an accent adds a hum."""
    rng, time = np.random.default_rng(0), np.arange(RATE // 4) / RATE

    def spoken(count: int, voices: tuple[int, int]) -> Speech:
        order = rng.permutation(count)
        words, speakers = order % 4, np.array(voices, np.int64)[order // 4 % 2]
        accents = np.array(list(ACCENTS.values()), np.int64)[speakers]
        tones = np.sin(2 * np.pi * np.outer(400 * (words + 1) + 10 * speakers, time))
        hums = np.sin(2 * np.pi * np.outer(70 * accents, time))
        waves = (0.3 * tones + 0.1 * hums + rng.normal(0, 0.01, tones.shape)).astype(np.float32)
        return Speech(tuple(waves), tuple(DIGITS[word] for word in words), speakers, accents)

    source = Splits(spoken(48, (0, 1)), spoken(24, (0, 1)), spoken(24, (0, 1)), INVENTED)
    return Domains(source, Splits(spoken(48, (2, 3)), spoken(24, (2, 3)), spoken(24, (4, 5)), INVENTED), INVENTED)


def _fsdd(source: Source) -> Domains[Speech] | None:
    takes = defaultdict[tuple[str, int], dict[int, str]](dict)
    for match in filter(None, map(_RECORDING.fullmatch, source.names)):
        takes[match[2].lower(), int(match[1])][int(match[3])] = match[0]
    if not takes:
        return None
    if absent := sorted(set(ACCENTS) - {speaker for speaker, _ in takes}):
        raise InputError(f"{source.path}: has no recordings by {', '.join(absent)}; get FSDD's latest version.")
    splits: list[list[_Row]] = [[] for _ in range(6)]
    for (speaker, digit), names in sorted(takes.items()):
        held = max(1, round(0.15 * len(names)))
        for k, (_, name) in enumerate(sorted(names.items())):
            if ACCENTS[speaker] == 0:
                split = 2 if k < held else 1 if k < 2 * held else 0
            else:
                split = 5 if speaker not in _POOL else 4 if k < held else 3
            splits[split].append(_Row(name, DIGITS[digit], list(ACCENTS).index(speaker), ACCENTS[speaker]))
    notes = (
        "Single spoken digits recorded at 8 kHz by six men stand in for LibriSpeech's read sentences.",
        "The shift is from two US speakers to two unseen ones, German and Greek; the pool is German and French.",
        "With so few speakers, an accent cannot be told apart from a voice or a microphone.",
    )
    credit = "Free Spoken Digit Dataset by Jackson et al.; CC BY-SA 4.0."
    return _domains(source, splits, "Free Spoken Digit Dataset", credit, False, notes)


def _librispeech(source: Source) -> Domains[Speech] | None:
    if not (subsets := _utterances(source)):
        return None
    if absent := [subset for subset in _NEEDED if subset not in subsets]:
        raise InputError(f"{source.path}: LibriSpeech lacks {', '.join(absent)}. {_ADVICE}")
    notes = ["LibriSpeech's 'other' speakers are those that were harder to recognise; it has no accent labels."]
    pool, validation = subsets.get("train-other-500"), subsets["dev-other"]
    if pool is None:
        half = set(sorted({row.speaker for row in validation})[::2])
        pool = [row for row in validation if row.speaker in half]
        validation = [row for row in validation if row.speaker not in half]
        notes.append("Without train-other-500, half of dev-other's speakers make the pool.")
    splits = [*(subsets[subset] for subset in _NEEDED[:3]), pool, validation, subsets["test-other"]]
    credit = "LibriSpeech by Panayotov, Chen, Povey and Khudanpur 2015, read by LibriVox volunteers; CC BY 4.0."
    return _domains(source, splits, "LibriSpeech", credit, True, tuple(notes))


def _utterances(source: Source) -> dict[str, list[_Row]]:
    sounds = {name.rpartition(".")[0]: name for name in source.names if re.search(f"(?i){SOUND}$", name)}
    subsets = defaultdict[str, dict[str, _Row]](dict)
    for match in filter(None, map(_TRANSCRIPT.fullmatch, source.names)):
        transcript, folder, subset, speaker = match[0], match[1], match[2], int(match[3])
        if not (lines := text_files.lines(source, transcript)):
            raise InputError(f"{source.place(transcript)}: is empty. Download it again.")
        for k, line in lines:
            key, *words = line.split()
            if (name := sounds.get(folder + key)) is None or not words:
                cause = f"there is no {key[:40]}.flac beside it" if words else f"{key[:40]} has no text"
                raise text_files.fault(source.place(transcript), k, cause)
            subsets[subset][key] = _Row(name, " ".join(words).lower(), speaker, int("other" in subset))
    return {subset: [row for _, row in sorted(rows.items())] for subset, rows in subsets.items()}


def _domains(
    source: Source, splits: list[list[_Row]], name: str, credit: str, is_original: bool, notes: tuple[str, ...]
) -> Domains[Speech]:
    """The two domains, from the source's three splits and then the target's."""
    if not all(splits):
        raise InputError(f"{source.path}: holds too few recordings of {name} to fill every split. Download it again.")
    rows = [row for split in splits for row in split]
    digest = fingerprint([source.digest(row.name for row in rows)], [row.text for row in rows])
    origin, parts = Origin(name, credit, digest, is_original, notes=notes), []
    for split in splits:
        order = np.random.default_rng(0).permutation(len(split))
        names, texts, speakers, accents = zip(*(split[k] for k in order), strict=True)
        parts.append(
            Speech(Recordings(source, names), texts, np.array(speakers, np.int64), np.array(accents, np.int64))
        )
    return Domains(Splits(parts[0], parts[1], parts[2], origin), Splits(parts[3], parts[4], parts[5], origin), origin)
