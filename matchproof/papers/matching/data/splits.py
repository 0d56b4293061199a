"""What every loader returns."""

from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Origin:
    """`digest` changes with the content that is read, and not with where it lies. `notes` are departures."""

    name: str
    credit: str
    digest: str
    is_papers: bool = False
    is_invented: bool = False
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Splits(Generic[T]):
    """Disjoint, and the same at every call. Rows that depend on each other are neighbours; the rest are shuffled."""

    train: T
    validation: T
    test: T
    origin: Origin


@dataclass(frozen=True)
class Domains(Generic[T]):
    """The target's `train` is the pool that a shift may be estimated from."""

    source: Splits[T]
    target: Splits[T]
    origin: Origin


INVENTED = Origin("invented data", "Drawn at random, only to exercise the code.", "invented", is_invented=True)
