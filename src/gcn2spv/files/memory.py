"""Guest memory of which only a few ranges are known."""

from bisect import bisect_right


class SparseMemory:
    """Ranges that do not overlap. `read` is a `Reader`: it stops short at the first unmapped byte."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._contents: list[bytes] = []

    def map(self, address: int, content: bytes) -> None:
        if not content:
            return
        index = bisect_right(self._starts, address)
        after_previous = index == 0 or self._starts[index - 1] + len(self._contents[index - 1]) <= address
        before_next = index == len(self._starts) or address + len(content) <= self._starts[index]
        if not (after_previous and before_next):
            raise ValueError(f"memory at {address:#x} is mapped twice")
        self._starts.insert(index, address)
        self._contents.insert(index, content)

    def read(self, address: int, size: int) -> bytes:
        result = b""
        index = bisect_right(self._starts, address) - 1
        while len(result) < size and 0 <= index < len(self._starts):
            offset = address + len(result) - self._starts[index]
            if not 0 <= offset < len(self._contents[index]):
                break
            result += self._contents[index][offset : offset + size - len(result)]
            index += 1
        return result
