"""Text comes back as it was written, in every encoding that the manual names."""

from itertools import product

import pytest

from matchproof import InputError
from matchproof.reading import decode, read_text

UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"]
WESTERN = ["x", "x²", "2×3", "é", "a·b", "± ½", "€", "° °", "“a” –", "größe"]
MATHEMATICAL = ["λ", "Aᵀ", "≤", "−", "∞ σ²", "‖x‖", "√", "Σ·α", "温度"]
# A comment that names another encoding must not outweigh the bytes.
FILES = ['a.show="{}"', '[a]\nshow = "{}"\n', '{{"id":"{}"}}', "{},b\n1,2\n", "1,2\n3,{}", "# coding: cp1252\n{}\n"]


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
def test_short_texts_are_never_read_as_others(encoding):
    signs = WESTERN if encoding == "cp1252" else WESTERN + MATHEMATICAL
    for file, sign in product(FILES, signs):
        text = file.format(sign)
        assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_sign_at_the_end_of_a_long_file_decides(encoding):
    text = "1.5,2.5\n" * 100_000 + "1,café\n"
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@pytest.mark.parametrize("text", ["a = 1\r\nb = 2\r\n\x1a", "a = 1\rb = 2\r", "a = 1\r\r\nb = 2\n"])
def test_line_endings_become_one_kind(encoding, text):
    assert decode(text.encode(encoding)) == "a = 1\nb = 2\n"


def test_a_file_is_refused_with_the_cause(write, tmp_path):
    assert read_text(write(""), 3) == "" and read_text(write("abc"), 3) == "abc"
    for content, cause in [("abcd", "larger than 3 bytes"), (b"\x81\x8d", "is not text")]:
        with pytest.raises(InputError, match=cause):
            read_text(write(content), 3)
    with pytest.raises(InputError, match="cannot be read"):
        read_text(tmp_path / "absent", 3)
