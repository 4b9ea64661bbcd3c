"""Hash tables keyed by integers. Compiled, they take a quarter of the time of a dict, which boxes every key."""

from typing import Final, Generic, TypeVar, final

from librt.vecs import vec
from mypy_extensions import i64

ABSENT: Final = -1
_FIRST_SIZE: Final = 32
_SCATTER: Final = 0x1E3779B97F4A7C15  # only bits 32 to 62 of a product are used, so wrapping changes nothing

T = TypeVar("T")


@final
class Table:
    """From integers to integers. Keys lie from 0 to 2^62."""

    def __init__(self) -> None:
        self._cells = vec[i64]()  # pairs of a key plus one, and its value; made on first use
        self._room: i64 = 0

    def get(self, key: int) -> int:
        """ABSENT if it is."""
        if self._room == 0:
            return ABSENT
        at = self._find(key)
        return int(self._cells[at + 1]) if self._cells[at] else ABSENT

    def put(self, key: int, value: int) -> None:
        if self._room <= 1:
            self._grow()
        at = self._find(key)
        if self._cells[at] == 0:
            self._cells[at] = key + 1
            self._room -= 1
        self._cells[at + 1] = value

    def _find(self, key: i64) -> i64:
        last = len(self._cells) - 2
        at = key * _SCATTER >> 32 & last
        while self._cells[at] != 0 and self._cells[at] != key + 1:
            at = at + 2 & last
        return at

    def _grow(self) -> None:
        old = self._cells
        size: i64 = 4 * len(old) if len(old) else 2 * _FIRST_SIZE
        self._cells = vec[i64]([0] * size)
        self._room = (size >> 4) * 5
        for source in range(0, len(old), 2):
            if old[source]:
                at = self._find(old[source] - 1)
                self._cells[at], self._cells[at + 1] = old[source], old[source + 1]
                self._room -= 1


@final
class Map(Generic[T]):
    """From integers to objects."""

    def __init__(self) -> None:
        self._positions = Table()
        self.values: list[T] = []  # in the order in which their keys first came

    def get(self, key: int) -> T | None:
        position = self._positions.get(key)
        return None if position == ABSENT else self.values[position]

    def put(self, key: int, value: T) -> None:
        position = self._positions.get(key)
        if position == ABSENT:
            self._positions.put(key, len(self.values))
            self.values.append(value)
        else:
            self.values[position] = value
