"""Functions as tokens with roles: reading Python and Java, and renaming identifiers."""

import keyword
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from matchproof.errors import InputError

OTHER, IDENTIFIER, KEYWORD = 0, 1, 2

PYTHON_KEYWORDS = frozenset(keyword.kwlist)
JAVA_KEYWORDS = frozenset(
    re.findall(
        r"\w+",
        """abstract assert boolean break byte case catch char class const continue default do double else enum extends
        false final finally float for goto if implements import instanceof int interface long native new null package
        private protected public return short static strictfp super switch synchronized this throw throws transient
        true try void volatile while""",
    )
)
QUOTED = r""""(?:[^"\\\n]|\\[\s\S])*"|'(?:[^'\\\n]|\\[\s\S])*'"""
_NUMBER = r"0[xX]\w+|\.?\d(?:[eE][+-]|[\w.])*"
PYTHON_TOKEN = re.compile(
    rf"[rbfuRBFU]{{0,2}}(?:{QUOTED})|{_NUMBER}|\w+|\.\.\.|->|(?:\*\*|//|<<|>>|[-+*/%&|^<>=!:])=?|\S"
)
_JAVA_TOKEN = re.compile(
    rf"//.*|/\*[\s\S]*?\*/|({QUOTED}|{_NUMBER}|[\w$]+|\.\.\.|->|::|&&|\|\||\+\+|--|(?:<<|>>>?|[-+*/%&|^<>=!])=?|\S)"
)
# Common in code, and a keyword of neither language.
_WORDS = tuple(
    re.findall(
        r"\w+",
        """acc action amount anchor area base batch block body bound box branch bucket buf cache cell chain chunk column
        config content context count cursor data delta depth detail edge element entry event extra factor field flag
        form frame group handle head height helper holder index info inner item job key kind label layer leaf left
        length level limit line link marker member message meta mode model node number obj offset option order origin
        outer owner page pair param parent part payload piece pivot point pool port pos prefix query queue rank record
        ref region result right root row rule sample scope score segment session shape size slot source span spec stack
        stage start state status step store stream suffix table tag tail target task temp term text thing title token
        total track tree unit value view weight width window word worker zone""",
    )
)


@dataclass(frozen=True)
class Code:
    """One function without comments, docstrings or layout. `roles` has OTHER, IDENTIFIER or KEYWORD for each token."""

    tokens: tuple[str, ...]
    roles: tuple[int, ...]

    def __len__(self) -> int:
        return len(self.tokens)


def with_roles(tokens: Iterable[str], keywords: frozenset[str]) -> Code:
    words = tuple(tokens)
    roles = (KEYWORD if w in keywords else IDENTIFIER if w.replace("$", "_").isidentifier() else OTHER for w in words)
    return Code(words, tuple(roles))


def from_java(text: str) -> Code:
    return with_roles(filter(None, _JAVA_TOKEN.findall(text)), JAVA_KEYWORDS)


def identifiers(code: Code) -> list[str]:
    """The distinct identifiers, in order of first use."""
    return list(dict.fromkeys(t for t, role in zip(code.tokens, code.roles, strict=True) if role == IDENTIFIER))


def renamed(code: Code, share: float, rng: np.random.Generator) -> Code:
    """The code with that share of its identifiers replaced throughout, by random names that it did not use."""
    if not 0 <= share <= 1:
        raise InputError(f"the share of identifiers to rename must be from 0 to 1, not {share}")
    used = identifiers(code)
    old = [used[k] for k in rng.permutation(len(used))[: round(share * len(used))]]
    taken, free, suffix = set(used), list[str](), 0
    while len(free) < len(old):
        free += [name for word in _WORDS if (name := f"{word}{suffix or ''}") not in taken]
        suffix += 1
    new = {name: free[k] for name, k in zip(old, rng.permutation(len(free)), strict=False)}
    return Code(tuple(new.get(token, token) for token in code.tokens), code.roles)
