"""Coverage-guided fuzzing of what reads a stranger's files. It needs `pip install atheris`.

python benchmarks/fuzz_readers.py files|expressions|reports FOLDER [libFuzzer's options, such as -max_total_time=360]

An input fails if it raises an undocumented error, runs for 20 s, or gets something false past the kernel. FOLDER keeps
the corpus and each input that fails. To run one of those again, give its path in place of the options.
"""

import copy
import json
import random
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from types import FunctionType
from typing import Any

import atheris
import tomli_w

from matchproof.checking.replay import _replay, stored
from matchproof.errors import InputError
from matchproof.numerics.exact.family import Piecewise
from matchproof.numerics.exact.field import Undecided
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.values import FiniteLaw, Terms
from matchproof.theory import citations, tree
from matchproof.theory.kernel import certificate, functions, rules
from matchproof.theory.kernel.goals import goal
from matchproof.theory.kernel.terms import Atom
from matchproof.theory.language import claim, files, spelling, vocabulary
from matchproof.theory.search import certificates
from matchproof.theory.search.algebra.monomials import all_atoms

ROOT = Path(__file__).parent.parent
sys.path += [str(ROOT / "tests" / "support"), str(ROOT / "tests" / "theory" / "kernel")]

import models  # noqa: E402
import term_values  # noqa: E402
import test_certificates  # noqa: E402
import test_foundation_statements as foundations  # noqa: E402

WORDS = [
    *vocabulary.FUNCTIONS, *vocabulary.FORMS, *claim.KEYS, *spelling._HINTS, *spelling._SIGNS,
    "eye", "zeros", "unit", "oo", "and", "or", "not", "normal", "haar", "index", "psd", "vector", "matrix", "real", "0",
    "1", "-1", "64", "1000", "1e400", "0.5", "T", ".T", "ᵀ", "⁻¹", "²", "λ", "lambda", "**", "@", "==", "<=", "(", ")",
    "[", "]", ",", "[0]", "()", *tree.LAWS,
    "function", "sequence", "[t]", "[T + 1]", "**T", "**t", "^T", "t", "n",
]  # fmt: skip
TOML = ['"', "'", '"""', "'''", "\n", "\r", "\n[a]\n", "\n[a.let]\n", "\n[[a.given]]\n", "{", "}", "“", "”", "#", "\\"]
KINDS = [*rules.RULES, *rules.facts(), *functions.BINDERS, *functions._PLAIN, "exp", "log", "max", "root", "any"]
KINDS += ["natural", *(f"{head} {of}" for head in ("function", "law") for of in ("any", "symmetric", "index"))]
# `term_values` reads variables of the plain sorts. Only `models` reads the others, and these atoms.
PLAIN, ABSTRACT = ("any", "symmetric", "index"), ("lambda", "apply", "position", "unit", "indicator")
JUNK = [*test_certificates.JUNK, *claim.VERDICTS, "symmetric", "index", "r", "2", "sqrt(2)", "#0", 2, 3, 1000]
ONE = term_values.eye(1)
ONES = {"function": Piecewise(ONE, ONE, ONE), "sequence": Terms((ONE, ONE)), "law": FiniteLaw((ONE,), (Fraction(1),))}


def tables() -> Iterator[dict[str, Any]]:
    for folder in (
        "tests/claims",
        "benchmarks/claims",
        "benchmarks/claims/analysis",
        "matchproof/papers/matching/claims",
    ):
        for path in sorted((ROOT / folder).glob("*.toml")):
            for table in files.load(path, lambda _, table: table)[0]:
                yield {key: value[:30] if key in claim._TEXTS else value for key, value in table.items()}


def places(holder: Any) -> Iterator[tuple[Any, Any]]:
    """Each list or table inside, with each of its keys."""
    for key in list(holder) if isinstance(holder, dict) else range(len(holder)) if isinstance(holder, list) else ():
        yield holder, key
        yield from places(holder[key])


def respelled(text: str, words: list[str], rng: random.Random) -> str:
    """A token or a few are dropped, replaced, repeated, or put inside a call."""
    tokens = re.findall(r"\w+|\*\*|[=!<>]=|.", text, re.DOTALL) or [""]
    start = rng.randrange(len(tokens))
    stop = start + rng.choice([0, 1, 1, 1, 3, 8, len(tokens)])
    part, word = "".join(tokens[start:stop]), rng.choice(rng.choice([words, tokens]))
    new = ["", word, word, f" {word} ", part * rng.choice([2, 200]), f"{word}({part})", f"{word}({part}, {part})"]
    return "".join([*tokens[:start], rng.choice(new), *tokens[stop:]])


class Files:
    """The bytes of a claim file."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "input"

    def seeds(self) -> Iterator[bytes]:
        some = list(tables())[::10]
        for k, pair in enumerate(pairwise(some)):
            text = tomli_w.dumps(dict(zip(("a", "b.1"), pair, strict=True)))
            yield text.encode("utf-8" if k % 10 else "utf-16")

    def mutated(self, data: bytes, rng: random.Random) -> bytes:
        if rng.random() < 0.3:
            return atheris.Mutate(data, len(data) + 50)
        return respelled(data.decode(errors="replace"), rng.choice([TOML, WORDS]), rng).encode()

    def test(self, data: bytes) -> None:
        self.path.write_bytes(data)
        claims, problems = files.load(self.path, claim.parse_claim)
        assert claims or problems
        assert all(str(problem) and (problem.line or 0) <= len(data) + 1 for problem in problems)


class Expressions(Files):
    """The table of one claim as JSON, so that a change never stops at the TOML."""

    def seeds(self) -> Iterator[bytes]:
        return (json.dumps(table).encode() for table in tables())

    def mutated(self, data: bytes, rng: random.Random) -> bytes:
        table = json.loads(data) or {"show": ""}
        everywhere = list(places(table))
        holder, key = rng.choice([place for place in everywhere if place[1] not in claim._TEXTS] or everywhere)
        if isinstance(holder[key], str) and rng.random() < 0.9:
            holder[key] = respelled(holder[key], WORDS, rng)
        else:
            other, at = rng.choice(everywhere)
            key = rng.choice([key, *claim.KEYS[:8], "x", "T"]) if isinstance(holder, dict) else key
            holder[key] = copy.deepcopy(rng.choice([rng.choice(JUNK), other[at]]))
        return json.dumps(table).encode()

    def test(self, data: bytes) -> None:
        try:
            parsed = citations.checked_claim("fuzzed", json.loads(data))
        except spelling.ExpressionError as error:
            assert error.offset is None or 0 <= error.offset <= len(error.text)
            return
        names = {variable.name for variable in parsed.declared}
        assert all(part.shape is None and part.free <= names for part in (*parsed.conditions, parsed.show))
        assert all(node.value in parsed.sizes for node in parsed.whole.walk() if node.op == "size")


class Reports(Files):
    """A report of one claim. Every line that the kernel accepts on the way is judged at a random point."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.false = [dict(test_certificates.proved(name)[1].table) for name in test_certificates.CLAIMS]
        self.known: set[int] = set()
        self.made: list[Any] = []
        make = certificate._make
        certificate._make = lambda *node: self.made.append(make(*node)) or self.made[-1]

    def entries(self) -> Iterator[dict[str, Any]]:
        for name in ("report-1-check.json", "report-1-verify.json"):
            yield from json.loads((ROOT / "tests/stored" / name).read_text(encoding="utf-8"))["claims"]
        for name in test_certificates.CLAIMS:
            true, false, proof = test_certificates.proved(name)
            # A forgery: the true proof, and then one more line that claims the false statement.
            wanted = certificates.write(rules.assume(goal(false)), steps=[], given=[], absurd=False)["nodes"][:-1]
            for holder, key in places(wanted):
                if key == "at":
                    holder[key] += len(proof["nodes"])
            nodes = [*proof["nodes"], *wanted]
            nodes.append(["rule", "tautology", [{"at": len(nodes) - 1}, [{"at": len(proof["nodes"]) - 1}]]])
            for stated, offered in ((true, proof), (false, proof | {"nodes": nodes})):
                point = Point(dict.fromkeys(stated.sizes, 1), {})
                for variable in stated.variables:
                    point = point.updated(variable.name, ONES.get(variable.kind, ONE))
                evidence = {"admissible_point": point.as_json(stated)}
                entry = {"id": name, "verdict": "proved", "statement": stated.table, "evidence": evidence}
                yield entry | {"certificate": offered}
        for name, arguments, _ in foundations.STATEMENTS:
            evidence = {"admissible_point": Point({}, {}).as_json(foundations.TRIVIAL)}
            entry = {"id": name, "verdict": "proved", "statement": foundations.TRIVIAL.table, "evidence": evidence}
            yield entry | {"certificate": foundations.certificate_using(rules.RULES[name](*arguments()))}

    def seeds(self) -> Iterator[bytes]:
        return (json.dumps({"format_version": 1, "claims": [entry]}).encode() for entry in self.entries())

    def mutated(self, data: bytes, rng: random.Random) -> bytes:
        try:
            document = json.loads(data)
            everywhere = list(places(document))
            holder, key = rng.choice(everywhere)
        except (ValueError, IndexError, RecursionError):
            return atheris.Mutate(data, len(data) + 50)
        if rng.random() < 0.05:
            return atheris.Mutate(data, len(data) + 50)
        value, (other, at), roll = holder[key], rng.choice(everywhere), rng.random()
        if roll < 0.1:
            del holder[key]
        elif roll < 0.2 and isinstance(holder, list):
            holder.insert(key, copy.deepcopy(rng.choice(holder)))
        elif roll < 0.35:
            holder[key] = copy.deepcopy(rng.choice([other[at], rng.choice(JUNK)]))
        elif type(value) is int:
            holder[key] = rng.choice([value - 1, value + 1, rng.randrange(abs(value) + 1)])
        elif isinstance(value, str):
            like = KINDS if value in KINDS else ["1", "-1", "2", "0", "1/2", "d", "r", respelled(value, WORDS, rng)]
            holder[key] = rng.choice(like)
        else:
            return self.mutated(data, rng)
        return json.dumps(document).encode()

    def test(self, data: bytes) -> None:
        self.path.write_bytes(data)
        try:
            entries, _ = stored.read_report(self.path)
        except InputError:
            return
        for entry in entries:
            self.made.clear()
            ((status, _),) = _replay(entry.text, 10)
            if status == "confirmed" and entry.verdict == "proved":
                assert json.loads(entry.text)["statement"] not in self.false
            for theorem in (item for item in self.made if isinstance(item, rules.Theorem)):
                self.judge(theorem, random.Random(len(data)))

    def judge(self, theorem: rules.Theorem, rng: random.Random) -> None:
        parts: list[Atom] = [theorem.conclusion, *sorted(theorem.hypotheses)]
        if (key := hash(repr(parts))) in self.known:
            return
        self.known.add(key)
        # A forall or a condition on a function is read over a few values only, and so proves nothing as a hypothesis.
        atoms = [atom for p in parts for atom in (p, *all_atoms(p))]
        if any(atom.op in tree.PROPERTIES or (atom.op == "forall" and atom.detail.sort != "index") for atom in atoms):
            return
        # A random point has only the sizes d and r. A KeyError is another one, outside the variables.
        free = frozenset().union(*(part.free for part in parts))
        if any(atom.op in ABSTRACT or (atom.op == "var" and atom.sort not in PLAIN) for atom in atoms):
            with suppress(models.Unsettled, KeyError):
                if all(n in ("d", "T", 1, 2) for atom in atoms for n in atom.shape or ()):
                    model = models.random_model(rng, free)
                    assert not all(map(model.holds, parts[1:])) or model.holds(parts[0]), f"{parts} is false in {model}"
            return
        if any(n not in ("d", "r", 1, 2, 3) for x in free for n in x.dims):
            return
        with suppress(Undecided, KeyError):
            point = term_values.random_point(rng, free)
            assert term_values.judged(theorem, point) is not False, f"{parts} is false at {point}"


def instrument(*packages: str) -> None:
    """Only the readers guide the search, and not the prover or the evaluator that judge them."""
    import_module("matchproof.checking.replay.evidence")
    modules = [module for name, module in sys.modules.items() if name.startswith(packages)]
    found = [item for module in modules for item in vars(module).values()]
    found += [item for kind in found if isinstance(kind, type) for item in vars(kind).values()]
    found = [getattr(item, "__wrapped__", getattr(item, "func", item)) for item in found if not isinstance(item, type)]
    for function in {item for item in found if isinstance(item, FunctionType) and item.__module__.startswith(packages)}:
        atheris.instrument_func(function)


def main() -> None:
    targets = {"files": Files, "expressions": Expressions, "reports": Reports}
    if len(sys.argv) < 3 or sys.argv[1] not in targets:
        sys.exit(__doc__)
    name, folder, options = sys.argv[1], Path(sys.argv[2]), sys.argv[3:]
    (corpus := folder / name).mkdir(parents=True, exist_ok=True)
    target = targets[name](folder)
    for k, seed in enumerate(target.seeds()):
        (corpus / f"seed-{k}").write_bytes(seed)
    readers = (
        ("matchproof.checking.replay", "matchproof.theory.kernel")
        if name == "reports"
        else ("matchproof.theory.language",)
    )
    instrument(*readers)

    def mutator(data: bytes, most: int, seed: int) -> bytes:
        changed = target.mutated(data or b"{}", random.Random(seed))
        return changed if len(changed) <= most else data or b"{}"

    def crossover(data: bytes, _other: bytes, most: int, seed: int) -> bytes:
        return mutator(data, most, seed)

    flags = ["-timeout=20", "-max_len=60000", "-len_control=0", "-print_final_stats=1", f"-artifact_prefix={folder}/"]
    inputs = [] if any(not option.startswith("-") for option in options) else [str(corpus)]
    test = lambda data: target.test(data or b"{}")  # noqa: E731
    atheris.Setup([sys.argv[0], *flags, *options, *inputs], test, custom_mutator=mutator, custom_crossover=crossover)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
