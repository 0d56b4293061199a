"""Short functions of the running interpreter's standard library, read as text and never imported."""

import os
import re
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from matchproof.papers.matching.data.code_tokens import PYTHON_KEYWORDS, PYTHON_TOKEN, QUOTED

SHORTEST, LONGEST = 25, 70

# Tests, other people's packages, and generated files.
_LEFT_OUT = re.compile(r"tests?|idle_test|(site|dist)-packages|__pycache__|encodings|pydoc_data|config-.*|lib-dynload")
# Regular expressions, because `tokenize` and `ast` each take ten seconds or more over the library.
_LONG_STRING = r'''"""(?:[^"\\]++|\\[\s\S]|"(?!""))*+"""'''
_PROSE = re.compile("|".join([r"#.*", _LONG_STRING, _LONG_STRING.replace('"', "'"), QUOTED]))
_DOCSTRING = re.compile(rf"(?:[rbfuRBFU]{{0,2}}(?:{QUOTED}))")
_FUNCTION = re.compile(r"\n( *+)((?:async )?def .*+(?:\n+\1[ )].*+)*+)")
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


@dataclass(frozen=True)
class Statement:
    """One logical line."""

    indent: int
    tokens: tuple[str, ...]


@dataclass(frozen=True)
class Function:
    module: str
    statements: tuple[Statement, ...]

    @property
    def tokens(self) -> list[str]:
        return [token for statement in self.statements for token in statement.tokens]


def functions() -> list[Function]:
    """The short functions. Of those that differ only in names and constants, and so are clones, one is kept."""
    root, found = Path(sysconfig.get_path("stdlib")), dict[tuple[str | int, ...], Function]()
    for folder, below, files in os.walk(root):
        below[:] = sorted(name for name in below if not _LEFT_OUT.fullmatch(name))
        for file in (Path(folder, name) for name in sorted(files) if name.endswith(".py")):
            module = ".".join(file.relative_to(root).with_suffix("").parts)
            for function in parse(module, file.read_text("utf-8", errors="replace")):
                if SHORTEST <= len(tokens := function.tokens) <= LONGEST:
                    found.setdefault(_skeleton(tokens), function)
    return list(found.values())


def parse(module: str, text: str) -> Iterator[Function]:
    """The outermost functions and methods, leaving out those that are plainly too long."""
    text = re.sub(r" +\n", "\n", _PROSE.sub(_without_prose, text)).replace("\\\n", " ")
    for indent, body in _FUNCTION.findall("\n" + text):
        if body.count("\n") < 40 and len(body.split()) <= LONGEST and (statements := _statements(indent + body)):
            yield Function(module, statements)


def _without_prose(match: re.Match[str]) -> str:
    return "" if match[0][0] == "#" else '"..."' if match[0].startswith(('"""', "'''")) else match[0]


def _statements(text: str) -> tuple[Statement, ...]:
    """The logical lines; none if a bracket is left open, as where a continued line is indented too little."""
    statements, tokens, indent, depth = [], list[str](), 0, 0
    for line in filter(None, text.split("\n")):
        indent = indent if tokens else len(line) - len(line.lstrip())
        tokens += (more := PYTHON_TOKEN.findall(line))
        depth += sum(_NESTING.get(token, 0) for token in more)
        if tokens and not depth:
            if len(tokens) > 1 or not _DOCSTRING.fullmatch(tokens[0]):
                statements.append(Statement(indent, tuple(tokens)))
            tokens = []
    return () if depth else tuple(statements)


def _skeleton(tokens: list[str]) -> tuple[str | int, ...]:
    names: dict[str, int] = {}
    return tuple(
        token
        if token in PYTHON_KEYWORDS
        else names.setdefault(token, len(names))
        if token.isidentifier()
        else "0"
        if is_constant(token)
        else token
        for token in tokens
    )


def is_constant(token: str) -> bool:
    return token[-1] in "'\"" or token.lstrip(".")[:1].isdigit()
