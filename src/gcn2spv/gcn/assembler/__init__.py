"""Assembles GFX7 code written in LLVM's syntax.

No size depends on a label's value. So the first pass places everything, and the second only encodes again the lines
that named a label before it was defined.
"""

import re
from collections import ChainMap
from collections.abc import Iterator
from typing import Final, NamedTuple

from gcn2spv import limits
from gcn2spv.errors import Error, LimitError, MalformedError
from gcn2spv.gcn.assembler.directives import directive
from gcn2spv.gcn.assembler.operands import at_register
from gcn2spv.gcn.assembler.statement import encode
from gcn2spv.gcn.assembler.tokens import Line, Value, is_name, quote

__all__ = ["assemble"]

_COMMENT: Final = re.compile(r"(?:;|//|#)[^\n]*|/\*.*?(\*/|\Z)", re.DOTALL)
_FILLED_LINE: Final = re.compile(r"^[^\S\n]*\S.*", re.MULTILINE)


def assemble(text: str, name: str = "") -> bytes:
    """Gives the machine code for `text`. An error names the file `name`, the line and the column."""
    try:
        return _Assembly().run(text)
    except Error as error:
        raise type(error)(error.cause, file=name or None) from None


def _blank(comment: re.Match[str]) -> str:
    """A block comment becomes spaces, so that what follows keeps its line and column."""
    if comment[1] is None:
        return ""
    if not comment[1]:
        before = comment.string[: comment.start()]
        line, column = before.count("\n") + 1, len(before) - before.rfind("\n")
        raise MalformedError(f"line {line}, column {column}: this comment is never closed")
    return "\n" * comment[0].count("\n") + " " * len(comment[0].rpartition("\n")[2])


def _lines(text: str) -> Iterator[tuple[int, str]]:
    if len(text) > limits.ASSEMBLY_TEXT:
        raise LimitError(f"the assembly text is longer than {limits.ASSEMBLY_TEXT} characters")
    text = _COMMENT.sub(_blank, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
    number, counted = 1, 0
    for line in _FILLED_LINE.finditer(text):
        number += text.count("\n", counted, line.start())
        counted = line.start()
        yield number, line[0]


class _Deferred(NamedTuple):
    text: str
    number: int
    position: int
    address: int
    variables: dict[str, Value]
    """What the line's `.set` names meant there; they may be set again later."""


class _Assembly:
    def __init__(self) -> None:
        self.code = bytearray()
        self.symbols: dict[str, Value] = {}
        self.variables: set[str] = set()
        self.deferred: list[_Deferred] = []

    def run(self, text: str) -> bytes:
        for number, content in _lines(text):
            self._first_pass(Line(content, number, len(self.code), self.symbols, last_pass=False))
        # A name that is set after its use counts as a label does: the first pass has left room for a literal.
        self.symbols = {name: value._replace(labelled=True) for name, value in self.symbols.items()}
        for entry in self.deferred:
            symbols = ChainMap(entry.variables, self.symbols)
            line = Line(entry.text, entry.number, entry.address, symbols, last_pass=True)
            line.position = entry.position
            data = self._statement(line)
            self.code[entry.address : entry.address + len(data)] = data
        return bytes(self.code)

    def _first_pass(self, line: Line) -> None:
        while line.peek(1) == ":":
            self.symbols[self._new_name(line, variable=False)] = Value(line.address, True, 1)
            line.take()
        if line.peek(1) == "=" or line.accept(".set") or line.accept(".equ"):
            self._set(line)
        elif line.peek():
            position = line.position
            data = self._statement(line)
            if line.unresolved and data:
                variables = {name: self.symbols[name] for name in line.tokens if name in self.variables}
                self.deferred.append(_Deferred(line.text, line.number, position, line.address, variables))
            self.code += data
            if len(self.code) > limits.CODE_BYTES:
                raise LimitError(f"{line.place(position)}: the code is longer than {limits.CODE_BYTES} bytes")

    def _new_name(self, line: Line, variable: bool) -> str:
        name = line.peek()
        if not is_name(name) or name == "." or at_register(line):
            raise line.expected("a name that is not a register's")
        if name in self.symbols and not (variable and name in self.variables):
            raise line.error(f"{quote(name)} is already defined; letter case does not count")
        if len(self.symbols) >= limits.ASSEMBLY_NAMES:
            raise LimitError(f"{line.place()}: there are more than {limits.ASSEMBLY_NAMES} labels and names")
        return line.take()

    def _set(self, line: Line) -> None:
        name = self._new_name(line, variable=True)
        if not line.accept("="):
            line.expect(",")
        self.symbols[name] = line.known_expression("the value")
        self.variables.add(name)
        line.finish()

    def _statement(self, line: Line) -> bytes:
        if line.peek().startswith("."):
            return directive(line)
        if line.address % 4:
            raise line.error("an instruction must start at a multiple of 4 bytes")
        return b"".join(word.to_bytes(4, "little") for word in encode(line))
