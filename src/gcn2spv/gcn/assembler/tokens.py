"""One line of assembly as tokens, and the integer expressions in it."""

import operator
import re
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Final, NamedTuple

from gcn2spv import limits
from gcn2spv.errors import Error, LimitError, MalformedError

_FLOAT: Final = r"(?:[0-9]+\.[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|[0-9]+e[-+]?[0-9]+"
_NAME: Final = r"[a-z_.$][a-z0-9_.$]*"
_TOKEN: Final = re.compile(rf'{_FLOAT}|{_NAME}|[0-9][a-z0-9]*|"[^"]*"|<<|>>|\S', re.IGNORECASE)
is_float: Final = re.compile(_FLOAT).fullmatch
is_name: Final = re.compile(_NAME).fullmatch
_is_integer: Final = re.compile(r"0x[0-9a-f]{1,32}|0b[01]{1,64}|0[0-7]{0,32}|[1-9][0-9]{0,31}").fullmatch


class Value(NamedTuple):
    number: int
    labelled: bool = False
    """Depends on a label. It is then never an inline constant, so that sizes are known in the first pass."""
    labels: int = 0
    """Labels added less labels subtracted: 1 for an address, 0 for a distance or a plain number."""


def _quotient(left: int, right: int) -> int:
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


# LLVM's precedence, which is not C's.
_OPERATORS: Final[dict[str, tuple[int, Callable[[int, int], int]]]] = {
    "+": (1, operator.add),
    "-": (1, operator.sub),
    "|": (2, operator.or_),
    "^": (2, operator.xor),
    "&": (2, operator.and_),
    "*": (3, operator.mul),
    "/": (3, _quotient),
    "%": (3, lambda left, right: left - right * _quotient(left, right)),
    "<<": (3, lambda left, right: left << (right & 63)),
    ">>": (3, lambda left, right: left % (1 << 64) >> (right & 63)),
}


def _wrap(number: int) -> int:
    return (number + (1 << 63)) % (1 << 64) - (1 << 63)


class Line:
    """A cursor over the tokens of one line, in lower case. Past the end it reads empty strings."""

    def __init__(self, text: str, number: int, address: int, symbols: Mapping[str, Value], last_pass: bool) -> None:
        self.text = text
        self.number = number
        self.address = address
        self.symbols = symbols
        self.last_pass = last_pass
        self.unresolved = False  # met a name that is not defined yet, so values mean nothing until the last pass
        self.position = 0
        if len(text) > limits.ASSEMBLY_LINE:
            raise LimitError(f"line {number} is longer than {limits.ASSEMBLY_LINE} characters")
        self.tokens: list[str] = [token.lower() for token in _TOKEN.findall(text)]

    def place(self, position: int | None = None) -> str:
        token = next(islice(_TOKEN.finditer(self.text), self.position if position is None else position, None), None)
        return f"line {self.number}, column {1 + (token.start() if token else len(self.text.rstrip()))}"

    def error(self, cause: str, position: int | None = None) -> Error:
        return MalformedError(f"{self.place(position)}: {cause}")

    def expected(self, wanted: str) -> Error:
        return self.error(f"expected {wanted}, found {quote(self.peek()) if self.peek() else 'the end of the line'}")

    def peek(self, ahead: int = 0) -> str:
        position = self.position + ahead
        return self.tokens[position] if position < len(self.tokens) else ""

    def take(self) -> str:
        token = self.peek()
        self.position += 1
        return token

    def accept(self, token: str) -> bool:
        if self.peek() != token:
            return False
        self.position += 1
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.expected(f"'{token}'")

    def finish(self) -> None:
        if self.peek():
            raise self.expected("the end of the line")

    def choice(self, names: Mapping[str, int], wanted: str) -> int:
        if self.peek() not in names:
            raise self.expected(wanted)
        return names[self.take()]

    def integer(self, low: int, high: int, what: str) -> int:
        start = self.position
        return self.within(self.expression().number, low, high, what, start)

    def known_integer(self, low: int, high: int, what: str) -> int:
        """An integer that decides a size or a register, and so cannot wait for a later label."""
        start = self.position
        return self.within(self.known_expression(what).number, low, high, what, start)

    def known_expression(self, what: str) -> Value:
        start, before = self.position, self.unresolved
        self.unresolved = False
        value = self.expression()
        if self.unresolved:
            raise self.error(f"{what} must be known here, but uses a name that is not yet defined", start)
        self.unresolved = before
        return value

    def within(self, number: int, low: int, high: int, what: str, position: int) -> int:
        if low <= number <= high:
            return number
        if self.unresolved:
            return low
        raise self.error(f"{what} must be from {low} to {high}, not {number}", position)

    def expression(self, precedence: int = 1, depth: int = 0) -> Value:
        left = self.term(depth)
        while self.peek() in _OPERATORS and _OPERATORS[self.peek()][0] >= precedence:
            start = self.position
            symbol = self.take()
            binding, function = _OPERATORS[symbol]
            right = self.expression(binding + 1, depth)
            if binding > 1 and (left.labels or right.labels) and not self.unresolved:
                raise self.error(f"'{symbol}' takes a difference of labels, but not a label", start)
            if symbol in "/%" and right.number == 0:
                if not self.unresolved:
                    raise self.error("division by zero", start)
                right = Value(1, labelled=True)
            labels = left.labels + (-right.labels if symbol == "-" else right.labels)
            left = Value(_wrap(function(left.number, right.number)), left.labelled or right.labelled, _wrap(labels))
        return left

    def term(self, depth: int = 0) -> Value:
        if depth > limits.EXPRESSION_DEPTH:
            raise LimitError(f"{self.place()}: an expression is nested more than {limits.EXPRESSION_DEPTH} deep")
        token = self.peek()
        if _is_integer(token):
            number = int(token, 8 if token.isdigit() and token[0] == "0" else 0)
            if number >> 64:
                raise self.error("a number does not fit in 64 bits")
            value = Value(_wrap(number))
        elif token in ("+", "-", "~"):
            self.position += 1
            value = self.term(depth + 1)
            if token == "+":
                return value
            return Value(_wrap(-value.number - (token == "~")), value.labelled, -value.labels)
        elif self.accept("("):
            value = self.expression(1, depth + 1)
            self.expect(")")
            return value
        elif is_name(token) and not is_float(token):
            value = self._symbol(token)
        else:
            raise self.expected("an integer or a label")
        self.position += 1
        return value

    def _symbol(self, name: str) -> Value:
        if name == ".":
            return Value(self.address, True, 1)
        if name in self.symbols:
            return self.symbols[name]
        if self.last_pass:
            raise self.error(f"{quote(name)} is not defined")
        self.unresolved = True
        return Value(self.address, True, 1)


def quote(token: str) -> str:
    """A token made short, and safe for a terminal."""
    return ascii(token if len(token) <= 40 else token[:40] + "...")
