"""The splits of a data set, and where it came from."""

from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Origin:
    """Where a data set came from. `digest` changes with the content that is read, and not with where it lies.

    It `is_original` if the published experiment used it. `notes` are departures from that experiment.
    """

    name: str
    credit: str
    digest: str
    is_original: bool = False
    is_invented: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Splits(Generic[T]):
    """Three disjoint splits, the same at every call. Dependent rows are neighbours, and the rest are shuffled."""

    train: T
    validation: T
    test: T
    origin: Origin


@dataclass(frozen=True)
class Domains(Generic[T]):
    """A source and a target domain. The target's `train` is the pool that a shift may be estimated from."""

    source: Splits[T]
    target: Splits[T]
    origin: Origin


INVENTED = Origin("invented data", "Drawn at random, only to exercise the code.", "invented", is_invented=True)
