"""The functions that the language has, and what to suggest for one that it lacks."""

from matchproof.theory.language.spelling import nearest
from matchproof.theory.operators import OPERATORS
from matchproof.theory.operators.record import Operator, Sugar
from matchproof.theory.operators.sugar import SUGAR

_RECORDS: list[Operator | Sugar] = [*OPERATORS.values(), *SUGAR.values()]
# Each function's first spelling, by its others.
ALIASES = {"lim": "limit", "gradient": "grad", "variance": "var", "covariance": "cov", "pr": "prob"}
ALIASES |= {w: r.spellings[0] for r in _RECORDS for w in r.spellings[1:]}


def _plain_functions() -> dict[str, dict[str, range]]:
    found = {name: {name: range(1, 2)} for name in ("is_psd", "is_pd")}
    found |= {name: {name: range(2, 3)} for name in ("implies", "iff")}
    for record in (record for record in _RECORDS if record.spellings and 0 not in record.arity):
        found.setdefault(record.spellings[0], {})[record.name] = record.arity
    return found


# The functions whose arguments are plain expressions: for each spelling, its records and how many arguments they take.
FUNCTIONS = _plain_functions()
# The others: how many arguments they take, and how they are written.
FORMS = {
    "eye": ((1,), "eye(n)"),
    "ones": ((1, 2), "ones(n) or ones(m, n)"),
    "zeros": ((1, 2), "zeros(n) or zeros(m, n)"),
    "unit": ((1,), "unit(i)"),
    "block": ((1,), "block([[A, B], [C, D]])"),
    "limit": ((3,), "limit(e, x, oo)"),
    "diff": ((2,), "diff(e, x)"),
    "grad": ((2,), "grad(f, x)"),
    "hessian": ((2,), "hessian(f, x)"),
    "jacobian": ((2,), "jacobian(f, x)"),
    "convex": ((1,), "convex(f)"),
    "concave": ((1,), "concave(f)"),
    "strongly_convex": ((2,), "strongly_convex(f, mu)"),
    "differentiable": ((1,), "differentiable(f)"),
    "smooth": ((2,), "smooth(f, L)"),
    "lipschitz": ((2,), "lipschitz(f, G)"),
    "subgradient": ((3,), "subgradient(g, f, x)"),
    "E": ((1,), "E(e)"),
    "var": ((1,), "Var(e)"),
    "cov": ((1, 2), "Cov(v) or Cov(u, v)"),
    "prob": ((1,), "prob(condition)"),
    "indicator": ((1,), "indicator(condition)"),
    "sum": ((3,), "sum(v) or sum(e, i, n)"),
    "prod": ((3,), "prod(v) or prod(e, i, n)"),
    "stack": ((3,), "stack(e, i, n)"),
    "forall": ((2, 3), "forall(x, condition) or forall(i, n, condition)"),
    "exists": ((2, 3), "exists(x, condition) or exists(i, n, condition)"),
}
CONDITIONS = ("convex", "concave", "strongly_convex", "differentiable", "smooth", "lipschitz", "subgradient")
STATISTICS = ("E", "var", "cov", "prob")
_HINTS = {
    name: hint
    for names, hint in {
        "p probability": "write prob(condition)",
        "std": "write sqrt(Var(e))",
        "strongly_concave": "define its negative g, and write strongly_convex(g, mu)",
        "prox proj project": "name the point, and assume the inequality that it meets, with forall",
        "eig eigs eigh eigvals eigvalsh eigenvalues spectrum": "the extreme ones are lambda_max(A) and lambda_min(A)",
        "lmax lambdamax eigmax maxeig max_eig lam_max": "write lambda_max(A)",
        "lmin lambdamin eigmin mineig min_eig lam_min": "write lambda_min(A)",
        "sigma_max smax spectral_norm specnorm op_norm operator_norm": "write opnorm(A)",
        "sigma_min smin": "write sqrt(lambda_min(A.T @ A))",
        "svd svdvals": "opnorm(A) is the largest singular value, and nuclear(A) their sum",
        "rho spectral_radius": "for a symmetric matrix write opnorm(A)",
        "cond": "write opnorm(A)*opnorm(inv(A))",
        "trace_norm nuclear_norm nuc": "write nuclear(A)",
        "frobenius fro fnorm": "write norm(A)",
        "norm1 norm2 l1 l2 norminf maxnorm linf": "write norm(v, 1), norm(v) or norm(v, oo)",
        "expm logm": "of a matrix there are sqrtm(A), inv(A) and log(det(A))",
        "log2 log10": "write log(x)/log(2), or the like",
        "log1p expm1": "write log(1 + x) or exp(x) - 1",
        "log_softmax logsoftmax": "write log(softmax(v))",
        "cross_entropy crossentropy": "write -dot(p, log(q))",
        "argmax argmin": "say exists(i, n, v[i] == max(v)), or compare with forall",
        "sign sgn": "write x/abs(x) where x != 0",
        "inner": "write dot(u, v), or trace(A.T @ B)",
        "hstack concat concatenate bmat": "write block([[A, B]]) or block([[A], [B]])",
        "sin cos tan": "the language has no trigonometry",
        "transpose": "write .T",
    }.items()
    for name in names.split()
}


def is_function(name: str) -> bool:
    return name in FUNCTIONS or name in FORMS or name in ALIASES


def suggestion(typed: str, declared: list[str]) -> str:
    """A clause that says what to write for an unknown function. `declared` names the user's own."""
    known = sorted({*FUNCTIONS, *FORMS}, key=str.lower)
    if hint := nearest(typed, declared, cutoff=0.8) or (typed.lower() in _HINTS and f"; {_HINTS[typed.lower()]}"):
        return hint
    own = f'define your own as "{typed}(x)" = "..." in define'
    return nearest(typed, known, cutoff=0.8) or f"; {own}, or use one of {', '.join(known)}"


def counted(arities: list[range]) -> str:
    """How many arguments a function takes, in words."""
    least, most = min(each[0] for each in arities), max(each[-1] for each in arities)
    more = "" if most == least else f" or {most}" if most == least + 1 else " or more"
    return f"{least} argument{'s' * (least > 1)}{more}"
