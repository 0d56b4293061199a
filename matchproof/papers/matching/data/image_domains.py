"""The same classes in two domains: Office-31 and DomainNet, or Office-Caltech and PACS."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from matchproof.deep.runner.splits import INVENTED, Domains, Origin
from matchproof.errors import InputError
from matchproof.papers.matching.data import labelled_images
from matchproof.papers.matching.data.files import Source, damaged, stem
from matchproof.papers.matching.data.image_decoding import SUFFIX, Size
from matchproof.papers.matching.data.labelled_images import Entry, Labelled, of_files, split_files
from matchproof.papers.matching.data.partition import THREE_WAYS, TWO_WAYS, shuffled, stratified
from matchproof.papers.matching.data.provenance import checked_splits, fingerprint, original_if_whole
from matchproof.papers.matching.data.search import either, not_found, search
from matchproof.papers.matching.data.text_files import listed

OFFICE_HINTS = ("office", "domain_adaptation_images")
OFFICE_TARGET = (0.4, 0.2, 0.4)
SKETCH_TARGET = (0.3, 0.2, 0.5)
OFFICE_ADVICE = (
    "The paper's data set is Office-31 (https://faculty.cc.gatech.edu/~judy/domainadapt/): "
    "{amazon,dslr}/images/<class>/*.jpg. The stand-in is Office-Caltech-10 "
    "(https://github.com/ChristophRaab/Office_Caltech_DA_Dataset): {amazon,dslr,webcam}/<class>/*.jpg."
)
SKETCH_ADVICE = (
    "The paper's data set is DomainNet (https://ai.bu.edu/M3SDA/): real.zip and sketch.zip, or "
    "{real,sketch}/<class>/*.jpg. The stand-in is PACS (https://github.com/MachineLearning2020/Homework3-PACS): "
    "{photo,sketch}/<class>/*.jpg."
)
VIEWS = "The target shows few objects, each from several sides. It is cut in file order, and some are in two splits."


def office(path: Path, size: Size, *, papers: bool = False) -> Domains[Labelled]:
    return either(
        lambda: search(path, OFFICE_HINTS, lambda source: _office(source, size, is_31=True)),
        lambda: search(path, OFFICE_HINTS, lambda source: _office(source, size, is_31=False)),
        papers,
    ) or not_found(path, "Office-31 or Office-Caltech-10", OFFICE_ADVICE)


def sketches(path: Path, size: Size, *, papers: bool = False) -> Domains[Labelled]:
    return either(
        lambda: search(path, ["domainnet"], lambda source: _domainnet(source, size), ["real.zip", "sketch.zip"]),
        lambda: search(path, ["pacs"], lambda source: _pacs(source, size)),
        papers,
    ) or not_found(path, "DomainNet or PACS", SKETCH_ADVICE)


def invented(size: Size) -> Domains[Labelled]:
    """Random images, and paler ones as the target."""
    return Domains(labelled_images.invented(size), labelled_images.invented(size, 1, gain=0.6, offset=90), INVENTED)


def _office(source: Source, size: Size, *, is_31: bool) -> Domains[Labelled] | None:
    for root, amazon in _folders(source, "amazon").items():
        count = len({kind for _, kind in amazon})
        # Both are passed around with and without the level images/.
        if is_31 == (count == 10 or root in _folders(source, "caltech(?:10)?")):
            continue
        target = _beside(source, root, "dslr")
        if not target:
            continue
        if is_31:
            origin = Origin("Office-31, amazon to dslr", "Saenko et al. 2010; no licence stated", "", notes=(VIEWS,))
            origin = original_if_whole(origin, count, 31, "classes")
        else:
            webcam = _beside(source, root, "webcam")
            target, towards = target + webcam, "dslr and webcam" if webcam else "dslr"
            origin = Origin(
                f"Office-Caltech-10, amazon to {towards}",
                "Gong et al. 2012, Saenko et al. 2010, Griffin et al. 2007; no licence stated",
                "",
                notes=(f"Office-Caltech's {count} classes stand in for Office-31, with {towards} as target.", VIEWS),
            )
        parts = stratified(target, OFFICE_TARGET, lambda entry: posixpath.dirname(entry[0]), in_order=True)
        return _domains(source, split_files(amazon, THREE_WAYS), parts, size, origin)
    return None


def _domainnet(source: Source, size: Size) -> Domains[Labelled] | None:
    for root, real in _folders(source, "real").items():
        if sketch := _beside(source, root, "sketch"):
            known, shifted = _listed(source, "real", real, TWO_WAYS), _listed(source, "sketch", sketch, (0.6, 0.4))
            notes = () if known and shifted else ("Without the published lists, the splits are drawn at random.",)
            origin = Origin(
                "DomainNet, real to sketch", "Peng et al. 2019; for non-commercial research", "", notes=notes
            )
            origin = original_if_whole(origin, len({kind for _, kind in real}), 345, "classes")
            known, shifted = known or split_files(real, THREE_WAYS), shifted or split_files(sketch, SKETCH_TARGET)
            return _domains(source, known, shifted, size, origin)
    return None


def _pacs(source: Source, size: Size) -> Domains[Labelled] | None:
    for root, photo in _folders(source, "photo").items():
        if sketch := _beside(source, root, "sketch"):
            note = f"PACS ({len({kind for _, kind in photo})} classes) stands in for DomainNet (345 classes)."
            origin = Origin("PACS, photo to sketch", "Li et al. 2017; licence not checked", "", notes=(note,))
            # n02103406_5035-4 and n02103406_5035-5 are drawn after one photograph.
            target = split_files(sketch, SKETCH_TARGET, lambda entry: re.sub(r"-\d+\.\w+$", "", entry[0]))
            return _domains(source, split_files(photo, THREE_WAYS), target, size, origin)
    return None


def _folders(source: Source, domain: str) -> dict[str, list[Entry]]:
    """The images of each copy of a domain, by the folders that wrap it."""
    found = source.copies(rf"{domain}/(?:images/)?(?!images/|{domain}/)([^/]+)/[^/]+{SUFFIX}")
    return {root: [(match.string, match[1]) for match in matches] for root, matches in found.items()}


def _beside(source: Source, root: str, domain: str) -> list[Entry]:
    """The copy of `domain` that lies nearest to `root`. Domains that were unpacked one by one have a wrapper each."""
    found = _folders(source, domain)
    nearest = max(found, key=lambda other: (len(posixpath.commonpath([root, other])), -len(other)), default=None)
    return [] if nearest is None else found[nearest]


def _listed(source: Source, domain: str, entries: list[Entry], shares: Sequence[float]) -> list[list[Entry]] | None:
    """The published test set, after the published training set cut into `shares`."""
    lists = [name for split in ("train", "test") if (name := source.find(rf"{domain}_{split}\.txt"))]
    if len(lists) < 2:
        return None
    unused = {(kind, stem(name)): (name, kind) for name, kind in entries}
    parts: list[list[Entry]] = [[], []]
    for name, part in zip(lists, parts, strict=True):
        for row in listed(source, name, rf"{domain}/([^/]+)/([^/]+{SUFFIX})", f"{domain}/<class>/<image> <number>"):
            if (row[1], stem(row[2])) not in unused:
                raise InputError(f"{source.place(name)}: {row[0]} is not among the images, or is listed twice.")
            part.append(unused.pop((row[1], stem(row[2]))))
        if not part:
            raise damaged(source.place(name), "empty")
    train, test = map(sorted, parts)
    return [*split_files(train, shares), shuffled(test)]


def _domains(
    source: Source, known: list[list[Entry]], shifted: list[list[Entry]], size: Size, origin: Origin
) -> Domains[Labelled]:
    classes = tuple(sorted({kind for part in known for _, kind in part}))
    if strays := sorted(name for part in shifted for name, kind in part if kind not in classes):
        raise InputError(f"{source.place(posixpath.dirname(strays[0]))}: the source domain has no class of this name.")
    # Split by split, since lists may decide which image goes where.
    origin = replace(origin, digest=fingerprint([source.digest(name for name, _ in part) for part in known + shifted]))
    ours, theirs = ([of_files(source, part, classes, size) for part in parts] for parts in (known, shifted))
    return Domains(checked_splits(source.place(), ours, origin), checked_splits(source.place(), theirs, origin), origin)
