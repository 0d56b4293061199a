"""True claims, changed at random in the ways that a careless prover would not notice."""

import re
from contextlib import suppress

from matchproof.theory.language.claim import parse_claim, texts
from matchproof.theory.language.spelling import ExpressionError

_WEAKER_TYPES = (
    (r"^pd", "psd"), (r"^ps?d", "symmetric"), (r"^(?:ps?d|symmetric)\((\w+)\)", r"matrix(\1, \1)"),
    (r"^positive", "real"), (r"^orthonormal|^stochastic", "matrix"), (r"^simplex", "vector"),
    (r"\(positive\)", "(real)"),
    (r"\(pd", "(psd"), (r"\(ps?d", "(symmetric"), (r"\(simplex", "(vector"),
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
# For claims about functions, sequences and laws.
_ANALYSIS_EDITS = {
    "class": ((r"\bconvex", "concave"), (r"\bconcave", "convex"), (r"\bconvex", "differentiable"),
              (r"\bsmooth", "lipschitz"),
              (r"\blipschitz", "smooth"), (r"strongly_convex", "smooth"),
              (r"\bsmooth\((\w+), [^()]*\)", r"differentiable(\1)"),
              (r"(smooth|lipschitz|strongly_convex)\((\w+), ", r"\1(\2, 2*"),
              (r"strongly_convex\((\w+), [^()]*\)", r"convex(\1)")),
    "position": ((r"\[(\w+) *\+ *1\]", r"[\1]"), (r"\[(\w+)\]", r"[\1 + 1]"), (r"\[\w+\]", "[0]"),
                 (r"\b(\w), ([TNKn])\b", r"\1, \2 + 1"),
                 (r"\b([TNKnt]) *\+ *1\b", r"\1"), (r"(?<=[*/^(])([TNKn])\b", r"(\1 + 1)"),
                 (r"(?<=[*/^(])([TNKn])\b", r"(\1 - 1)")),
    "copy": ((r"\[[jk1]\]", "[0]"), (r"\[j\]", "[i]"), (r"\bY\b", "X"), (r"\bV\b", "U"),
             (r"\b(sum|mean)\(([A-Z])\)", r"\2[0]"),
             (r"\bmean\(", "sum("), (r"\bX\b", "Z[0]"), (r"\bZ\[\w\]", "X")),
    "mean": ((r"\bVar\(", "E("), (r"\bE\(", "Var("), (r" - E\(\w+\)", ""), (r"E\((\w+)(\^|\*\*)2\)", r"E(\1)**2"),
             (r"\) == 1\b", ") >= 1/2"), (r"\) == 0\b", ") <= 0"), (r"\band\b", "or"),
             (r"prob\((\w+) ", r"prob(abs(\1) ")),
    "factor": ((r"(?<=[<>=]= )", "9/10*"), (r"(?<=[<>=]= )", "11/10*"), (r"exp\(-", "exp(-3/2*"),
               (r"(\^|\*\*)2\b", "")),
}  # fmt: skip
_OTHER_LAWS = (
    (r"^bernoulli.*|^uniform.*", "law(real)"), (r"^rademacher\((.*)\)", r"law(vector(\1))"),
    (r"^iid\(\w+, (.*)\)", r"law(vector(\1))"),
    (r"^normal.*", "law(real)"), (r"^law\(real\)", "normal(0, 1)"), *_WEAKER_TYPES,
)  # fmt: skip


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


def _changed_in_analysis(rng, table):
    section = rng.choice(["show"] * 4 + ["assume"] * 3 + ["random", "define"])
    edits = _OTHER_LAWS if section == "random" else rng.choice([*_ANALYSIS_EDITS.values()])
    if section == "show":
        return table | {"show": _edited(rng, table["show"], edits)}
    entries = dict(enumerate(texts(table, section))) if section == "assume" else dict(table.get(section, {}))
    for key in rng.sample([*entries], min(len(entries), 1)):
        entries[key] = _edited(rng, entries[key], edits)
    return table | {section: [*entries.values()] if section == "assume" else entries} if entries else table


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
        is_special = not claim.is_about_matrices and rng.random() < 0.7
        table = _changed_in_analysis(rng, table) if is_special else _changed(rng, table, claim.sizes)
    with suppress(ExpressionError):
        return parse_claim(claim.id, table) if table != original else None
    return None
