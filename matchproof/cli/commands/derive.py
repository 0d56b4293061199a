"""`matchproof derive`."""

import shlex
import sys
from argparse import Namespace

import tomli_w

from matchproof import console, writing
from matchproof.checking.derivation import derive_all
from matchproof.errors import InputError


def main(options: Namespace) -> int:
    if options.out and options.out.exists() and options.file.exists() and options.out.samefile(options.file):
        raise InputError(f"{options.out}: --out would overwrite the losses; choose another file")
    claims, problems = derive_all(options.file, options.timeout)
    console.say(problems)
    parts = []
    for claim in claims:
        comments = "".join(f"# {line.caption}: {console.one_line(line.text)}\n" for line in claim.lines)
        # Unseen characters stand only in strings, where TOML reads their escapes back.
        parts.append(comments + console.printable(tomli_w.dumps({claim.id: dict(claim.table)})))
    if claims and options.out:
        writing.replace(options.out, "\n".join(parts))
        command = shlex.join(["matchproof", "check", options.out.as_posix()])
        console.say([f"Wrote {len(claims)} claims. They are not checked yet: run {command}"])
    elif claims:
        # A claim file is UTF-8 whatever the terminal's encoding is.
        sys.stdout.buffer.write("\n".join(parts).encode())
    return 2 if problems else 0
