"""What commands write: whole files, and text that a terminal cannot mistake for commands."""

import sys
from collections.abc import Mapping

from gcn2spv.atomic import write_files


def printable(text: str) -> str:
    """One line, with control characters spelt out. For names and messages that quote a file."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def report(message: str) -> None:
    print(f"gcn2spv: {printable(message)}", file=sys.stderr)


def write_output(path: str | None, data: bytes | str) -> None:
    """Write a file whole or not at all. None and `-` are standard output; text is UTF-8."""
    write_outputs({path or "-": data})


def write_outputs(contents: Mapping[str, bytes | str]) -> None:
    """Write all of these files, or none."""
    files = {str(path): data.encode() if isinstance(data, str) else data for path, data in contents.items()}
    printed = files.pop("-", b"")
    write_files(files)
    sys.stdout.flush()
    sys.stdout.buffer.write(printed)
