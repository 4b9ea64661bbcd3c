"""Files that appear whole or not at all."""

import os
from collections.abc import Mapping
from contextlib import suppress


def write_files(contents: Mapping[str, bytes]) -> None:
    """Write each file beside its place, and move them in only once all are written."""
    staged: dict[str, str] = {}
    try:
        for path, data in contents.items():
            try:
                if os.path.exists(path) and not os.path.isfile(path):
                    destination = path  # a device or a pipe must not be replaced
                else:
                    target = os.path.realpath(path)
                    destination = os.path.join(os.path.dirname(target), f".{os.urandom(8).hex()}.tmp")
                    staged[destination] = target
                with open(destination, "wb") as file:
                    file.write(data)
            except OSError as error:
                error.filename = path
                raise
        for temporary in list(staged):
            os.replace(temporary, staged[temporary])
            del staged[temporary]
    finally:
        for temporary in staged:
            with suppress(OSError):
                os.remove(temporary)
