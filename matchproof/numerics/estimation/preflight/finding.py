"""What the results of the paired and the unpaired pre-flight share."""

from abc import ABC, abstractmethod


class Finding(ABC):
    """The result of a pre-flight, which is true only if it passed, and prints as a table."""

    @property
    @abstractmethod
    def passed(self) -> bool: ...

    @abstractmethod
    def lines(self) -> list[tuple[str, str]]:
        """The name and the text of each line of the table."""

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return "\n".join(f"{name:<14}{text}" for name, text in self.lines())
