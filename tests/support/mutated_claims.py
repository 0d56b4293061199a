"""True claims, changed at random in the ways that a careless prover would not notice."""

import re
from contextlib import suppress

from matchproof.theory.language.claim import parse_claim, texts
from matchproof.theory.language.spelling import ExpressionError

_WEAKER_TYPES = (
    (r"^pd", "psd"), (r"^ps?d", "symmetric"), (r"^(?:ps?d|symmetric)\((\w+)\)", r"matrix(\1, \1)"),
    (r"^positive", "real"), (r"^orthonormal|^stochastic", "matrix"), (r"^simplex", "vector"),
)  # fmt: skip
_FACTOR = r"(?:(?:p?inv)\([^()]*\)|(?<![\w.])\w+\b(?![(\[]))(?:\.T)?"
_EDITS = {
    "strictness": ((r"([<>])=", r"\1"), (r"([<>])(?!=)", r"\1="), (r"is_psd", "is_pd"), (r"is_pd", "is_psd")),
    "relation": ((r"<", ">"), (r">", "<"), (r"[<>]=", "=="), (r"==", "!="), (r"\bor\b", "and"), (r"implies", "iff")),
    "constant": ((r"\b\d+\b", lambda m: str(int(m[0]) + 1)), (r"\b[1-9]\b", lambda m: str(int(m[0]) - 1))),
    "sign": ((r"\+", "-"), (r"-", "+")),
    "order": ((rf"({_FACTOR}) *@ *({_FACTOR})", r"\2 @ \1"), (r"\.T\b", ""), (r"\b([A-Z])\b(?![.(])", r"\1.T")),
    "function": ((r"\bpinv", "inv"), (r"\binv", "pinv"), (r"\bmax", "min"), (r"\bmin", "max"), (r"\btrace", "det"),
                 (r"\b(abs|sqrt|p?inv)\(", "("), (r"forall", "exists"), (r"exists", "forall")),
    "spectrum": ((r"lambda_max", "lambda_min"), (r"lambda_min", "lambda_max"), (r"\blambda_max|\bnuclear", "opnorm"),
                 (r"\bopnorm", "lambda_max"), (r"\bopnorm", "norm"), (r"\bnuclear", "trace"), (r"\bsqrtm\(", "(")),
    "entries": ((r"\b(softmax|exp|log|relu)\(", "("), (r"\bsum", "prod"), (r"\bprod", "sum"), (r"logsumexp", "max"),
                (r", oo\)", ", 1)"), (r", 1\)", ", oo)"), (r"\b(kl|kron)\(([\w.]+), ([\w.]+)\)", r"\1(\3, \2)"),
                (r"\[(\w), (\w)\]", r"[\2, \1]")),
}  # fmt: skip


def _edited(rng, text, edits):
    places = [(match, new) for pattern, new in edits for match in re.finditer(pattern, text)]
    if not places:
        return text
    match, new = rng.choice(places)
    return text[: match.start()] + (new(match) if callable(new) else match.expand(new)) + text[match.end() :]


def _everywhere(item, pattern, new):
    if isinstance(item, dict):
        return {key: _everywhere(part, pattern, new) for key, part in item.items()}
    if isinstance(item, list):
        return [_everywhere(part, pattern, new) for part in item]
    return re.sub(pattern, new, str(item))


def _changed(rng, table, sizes):
    kind = rng.choice(["type"] * 4 + ["assumption"] * 3 + ["size"] * 2 + ["strictness", "order", *_EDITS])
    assume, edits = texts(table, "assume"), _EDITS.get(kind, _EDITS["strictness"] + _EDITS["constant"])
    if kind == "size" and sizes:
        return _everywhere(table, rf"\b{rng.choice(sizes)}\b", rng.choice(["1", "1", "2", rng.choice(sizes)]))
    if kind == "assumption" and assume:
        k = rng.randrange(len(assume))
        kept = [_edited(rng, assume[k], edits)] * rng.randrange(2)
        return table | {"assume": assume[:k] + kept + assume[k + 1 :]}
    if kind == "type" or (kind in _EDITS and rng.random() < 0.25):
        section, edits = ("let", _WEAKER_TYPES) if kind == "type" else ("define", edits)
        if names := list(table.get(section, ())):
            name = rng.choice(names)
            return table | {section: table[section] | {name: _edited(rng, table[section][name], edits)}}
    return table | {"show": _edited(rng, table["show"], edits)} if kind in _EDITS else table


def mutant(rng, claim):
    """The claim with one or two changes, or None if they change nothing or do not parse."""
    table = original = {
        key: claim.table[key] for key in ("let", "random", "define", "assume", "show") if key in claim.table
    }
    table = _everywhere(table, "^$", "")
    for _ in range(rng.choice([1, 1, 2])):
        table = _changed(rng, table, claim.sizes)
    with suppress(ExpressionError):
        return parse_claim(claim.id, table) if table != original else None
    return None
