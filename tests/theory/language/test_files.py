import pytest

from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load

CLEAN = '[shrinks]\ntitle = "It’s “small” # really"\nlet = { "λ" = "positive", v = "vector(d)" }\nshow = "λ ≥ 0"\n'


def tables(path):
    claims, problems = load(path, parse_claim)
    return {found.id: found.table for found in claims}, problems


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        f"```toml\n{CLEAN}```\n".encode(),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("utf-16-be"),
        CLEAN.replace("\n", "\r\n").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace('"λ" =', "λ =").encode(),
        CLEAN.replace('"positive"', "“positive”").encode(),
        CLEAN.replace('"positive"', "‘positive’").encode(),
        CLEAN.replace("\n", "\r\r\n").encode(),
        f"  ```toml \n\u200b{CLEAN}  ```\n".encode(),
        CLEAN.replace("show = ", "show\u00a0=\u00a0").encode(),
        CLEAN.replace(", v", ",\n  v").replace(" }", ",\n}").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(write, saved):
    clean, _ = tables(write(CLEAN, "clean.toml"))
    assert clean["shrinks"]["title"] == "It’s “small” # really"
    assert tables(write(saved)) == (clean, [])


def test_a_windows_code_page_is_read(write):
    found, _ = tables(write('[a]\nshow = "2·3 == 6"\n'.encode("cp1252")))
    assert found["a"]["show"] == "2·3 == 6"


def test_names_with_primes_and_accents_need_no_quotes(write):
    found, _ = tables(write("[a]\nlet = { A' = 'real', w\u0302 = 'real' }\nshow = \"A' > w\u0302\""))
    assert list(found["a"]["let"]) == ["A'", "w\u0302"]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        (r'"$\theta$ and $\beta$"', r"$\theta$ and $\beta$"),
        (r'"\"$\|x\|$\", a\\b"', r'"$\|x\|$", a\b'),
        (r'"""$\lambda$ \""" λ"""', r'$\lambda$ """ λ'),
        (r'"one\ntwo\tthree \u03bb \\nu"', "one\ntwo\tthree λ \\nu"),
    ],
)
def test_latex_in_quotes_keeps_its_backslashes_and_escapes_keep_their_meaning(write, typed, read):
    assert tables(write(f'[a]\ntitle = {typed}\nshow = "1 > 0"'))[0]["a"]["title"] == read


@pytest.mark.parametrize(
    ("lines", "line", "cause"),
    [
        ('let = { u = "real" }\nshow = "\\nu > 0"', 3, "LaTeX"),
        ("show = 1 > 0", 2, "double quotes"),
        ('show = "1 > 0”', 2, 'straight "'),
        ('show = "1 > 0"\nassume = "1 > 0"\nassume = "2 > 0"', 4, "as a list"),
        ('show = "1 > 0"\n[a.define]\ntwo = "2"\nassume = "two < 0"', 3, "move it above"),
        ('show = "1 > 0"\n[a.let]\nx = "real"\nassume = "x < 0"', 5, "move it above"),
        ('[a.let]\nx = "real"\nshow = "x < 0"', 4, "move it above"),
    ],
)
def test_a_claim_as_people_mistype_it_gets_the_line_and_the_fix(write, lines, line, cause):
    found, (problem,) = tables(write(f"[a]\n{lines}\n"))
    assert (found, problem.id, problem.line) == ({}, "a", line)
    assert cause in problem.cause


@pytest.mark.parametrize(
    ("text", "name", "cause"),
    [
        ('[Lemma 3.1]\nshow = "1 > 0"', "Lemma 3.1", "in quotes"),
        ('[lemma-4.1]\nlet = { x = "real" }\nshwo = "x > 0"', "lemma-4.1", "did you mean 'show'"),
        ('[a]\nshow = "1 > 0"\n[let]\nx = "real"', "let", "[id.let]"),
        ('[a.1]\nshow = "1 > 0"\n["a.1"]\nshow = "2 > 0"', "a.1", "used twice"),
    ],
)
def test_a_mistyped_header_is_named(write, text, name, cause):
    (problem,) = tables(write(text))[1]
    assert problem.id == name
    assert cause in problem.cause


def test_a_sub_table_may_come_first_in_a_file_with_a_fault(write):
    found, (problem,) = tables(write('[a.let]\nx = "real"\n[b]\nshow = b\n[a]\nshow = "x > 0"'))
    assert (found, problem.id) == ({"a": {"let": {"x": "real"}, "show": "x > 0"}}, "b")


def test_an_id_may_hold_dots(write):
    found, problems = tables(
        write('[lemma-4.1]\nshow = "1 > 0"\n[lemma-4.2]\nshow = "x > 0"\n[lemma-4.2.let]\nx = "real"')
    )
    assert (list(found), problems) == (["lemma-4.1", "lemma-4.2"], [])


def test_broken_toml_loses_only_its_own_claim(write):
    found, (problem,) = tables(write('[a]\nshow = "1 > 0"\n\n[b]\nshow = 1 > 0\n\n[c]\nshow = "2 > 0"\n'))
    assert list(found) == ["a", "c"]
    assert (problem.id, problem.line) == ("b", 5)


def test_a_claim_is_never_checked_without_a_broken_part_of_it(write):
    found, (problem,) = tables(write('[a]\nshow = "1 > 0"\n[b]\nshow = "2 > 0"\n[a.let]\nx = real\n'))
    assert (list(found), problem.id, problem.line) == (["b"], "a", 6)


def test_an_id_used_twice_is_reported(write):
    found, (problem,) = tables(write('[a]\nshow = "1 > 0"\n[a]\nshow = "2 > 0"\n'))
    assert (found["a"]["show"], problem.line) == ("1 > 0", 3)
    assert "twice" in problem.cause


def test_a_problem_points_at_its_place(write):
    path = write(
        '[a]\nshow = "1 > 0"\n\n[b]\nlet = { x = "real" }\nassume = [\n  "x > 0",\n  "x > y",\n]\nshow = "x > 0"'
    )
    (problem,) = tables(path)[1]
    assert str(problem).splitlines() == [
        f"{path}:8: [b] assume[2] column 5: unknown name 'y'; declare it in let",
        "    x > y",
        "        ^",
    ]


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "no table"), (b'show = "1 > 0"', "under a [name]"), (b'[[a]]\nshow = "1 > 0"', "single brackets")],
)
def test_a_file_without_claims_says_so(write, content, cause):
    found, (problem,) = tables(write(content))
    assert not found
    assert cause in problem.cause


def test_unreadable_files_are_problems(write, tmp_path):
    for path in (tmp_path / "absent.toml", tmp_path, write(b"\x89PNG\r\n\x1a\n\x00\x00\x81\x8d\xff")):
        found, problems = tables(path)
        assert not found
        assert problems[0].file == str(path)
