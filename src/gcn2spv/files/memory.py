"""Guest memory of which only a few ranges are known."""

from typing import final


@final
class SparseMemory:
    """Ranges that do not overlap. `read` is a `Reader`: it stops short at the first unmapped byte."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._contents: list[bytes] = []

    def map(self, address: int, content: bytes) -> None:
        if not content:
            return
        index = self._last_at_or_before(address) + 1
        after_previous = index == 0 or self._starts[index - 1] + len(self._contents[index - 1]) <= address
        before_next = index == len(self._starts) or address + len(content) <= self._starts[index]
        if not (after_previous and before_next):
            raise ValueError(f"memory at {address:#x} is mapped twice")
        self._starts.insert(index, address)
        self._contents.insert(index, content)

    def read(self, address: int, size: int) -> bytes:
        result = b""
        index = self._last_at_or_before(address)
        while len(result) < size and 0 <= index < len(self._starts):
            offset, content = address + len(result) - self._starts[index], self._contents[index]
            if not 0 <= offset < len(content):
                break
            part = content[offset : offset + size - len(result)]
            result = result + part if result else part
            index += 1
        return result

    def _last_at_or_before(self, address: int) -> int:
        """Compiled, this search is several times quicker than a call of `bisect`."""
        low, high = 0, len(self._starts)
        while low < high:
            middle = (low + high) >> 1
            if self._starts[middle] <= address:
                low = middle + 1
            else:
                high = middle
        return low - 1
