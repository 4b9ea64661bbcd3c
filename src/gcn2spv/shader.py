"""The input of a translation: code, register state and a way to read guest memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Stage = Literal["vs", "ps", "cs", "es", "gs", "ls", "hs"]

Reader = Callable[[int, int], Any]
"""`read(address, size)`, giving any bytes-like object.

A short result, `LookupError`, `ValueError` or `OSError` means that memory is unmapped.
"""

UNLINKED_INPUTS = "the inputs are the vertex shader's parameters"  # opens a guess that a pipeline replaces


class Note(NamedTuple):
    """Something that was guessed or approximated. `address` counts bytes from the first instruction."""

    kind: Literal["guess", "approximation"]
    text: str
    address: int | None = None

    def __str__(self) -> str:
        place = "" if self.address is None else f" at {self.address:#x}"
        return f"{self.kind}{place}: {self.text}"


@dataclass(frozen=True)
class Hint:
    """What a file says about one descriptor."""

    name: str = ""
    words: tuple[int, ...] = ()
    """A plausible descriptor, used where the real one is not at hand."""
    members: Mapping[int, str] = field(default_factory=dict)
    """Names of a constant buffer's variables, by byte offset."""


@dataclass(frozen=True, kw_only=True)
class Shader:
    """One program and the state that it starts in."""

    stage: Stage
    entry: int
    """Guest address of the first instruction."""
    read: Reader
    registers: Mapping[str, int] = field(default_factory=dict)
    """By AMD's names. One that is left out is 0, but `SPI_PS_INPUT_CNTL_n` is then n, and `PA_CL_CLIP_CNTL`
    and `PA_CL_VTE_CNTL` have Vulkan's conventions."""
    user_data: Sequence[int | None] = ()
    """The user SGPRs from s0. None stands for a word that a file does not hold."""
    code_size: int | None = None
    """Bytes of code and trailing tables at `entry`, where known."""
    name: str = ""
    """The file, for messages."""
    partial: bool = False
    """State may be missing: guess a descriptor that cannot be read, and say so, instead of failing."""
    hints: Mapping[tuple[int, ...], Hint] = field(default_factory=dict)
    """By path: a user data index, then a dword offset for each pointer followed from it."""
    names: Mapping[str, str] = field(default_factory=dict)
    """Names for inputs and outputs, keyed as assembly spells them: `attr0`, `param0`, `mrt0`."""
    semantics: Mapping[int, int] | None = None
    """Of each parameter that a `vs` exports, or each attribute of a `ps`, by number. A pipeline matches them."""
    notes: Sequence[Note] = ()
    """What was guessed to complete the state."""
