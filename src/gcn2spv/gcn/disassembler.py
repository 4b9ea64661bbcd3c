"""A shader as a listing that assembles back to the same bytes.

    s_cbranch_scc0 label_0010
    .long 0xbe8003ff, 0x00000001             ; s_mov_b32 s0, lit(0x1)
label_0010:
    s_endpgm
    .long 0x3f800000, 0x40000000
"""

from collections.abc import Iterator
from itertools import accumulate
from typing import Final, NamedTuple

from gcn2spv.errors import Error
from gcn2spv.gcn.instruction import BRANCH, Instruction
from gcn2spv.gcn.layout import Layout
from gcn2spv.gcn.portability import is_portable
from gcn2spv.gcn.printer import format_instruction, remark
from gcn2spv.shader import Shader

_INDENT: Final = "    "
_DEEPEST_INDENT: Final = 8
_COMMENT_COLUMN: Final = 64
_WORDS_PER_LINE: Final = 4


class ListingLine(NamedTuple):
    address: int
    text: str
    instruction: Instruction | None = None
    """None on a line of data, and on a label."""


def disassemble(shader: Shader, *, addresses: bool = False, nesting: bool = False) -> str:
    return "".join(line.text + "\n" for line in listing(shader, addresses=addresses, nesting=nesting))


def listing(shader: Shader, *, addresses: bool = False, nesting: bool = False) -> list[ListingLine]:
    try:
        layout = Layout(shader)
    except Error as error:
        raise type(error)(error.cause, error.address, shader.name or None) from None
    return list(_Lister(layout, addresses, nesting).lines())


def _depths(layout: Layout) -> list[int]:
    """For each dword, how many regions hold it. One that crosses the end of another, as a `break` does, is dropped."""
    steps = [0] * (len(layout.words) + 1)
    open_ends: list[int] = []
    for start, end in sorted(set(layout.regions()), key=lambda span: (span[0], -span[1])):
        while open_ends and open_ends[-1] <= start:
            open_ends.pop()
        if not open_ends or end <= open_ends[-1]:
            open_ends.append(end)
            steps[start // 4] += 1
            steps[end // 4] -= 1
    return list(accumulate(steps))


def _long(words: list[int]) -> str:
    return ".long " + ", ".join(f"{word:#010x}" for word in words)


class _Lister:
    def __init__(self, layout: Layout, addresses: bool, nesting: bool) -> None:
        self.layout = layout
        self.addresses = addresses
        self.depths = _depths(layout) if nesting else [0] * (len(layout.words) + 1)
        self.end = 4 * len(layout.words)
        self.texts: dict[tuple[int, int], tuple[str, bool, str]] = {}
        self.items = layout.items

        wanted = {inst.branch_target for inst in self.items.values() if inst and inst.op.flags & BRANCH}
        for address, (base, target) in layout.pointers.items():
            wanted |= {base, target} if layout.instructions[address].size == 8 else {target}
        self.labels = {
            address: f"{'data' if address in self.items and not self.items[address] else 'label'}_{address:04x}"
            for address in wanted
            if address in self.items or address == self.end
        }

    def lines(self) -> Iterator[ListingLine]:
        layout = self.layout
        address = 0
        while address <= self.end:
            if address in self.labels:
                yield ListingLine(address, f"{self._indent(address)}{self.labels[address]}:")
            if address == self.end:
                break
            if inst := self.items[address]:
                yield self._instruction(inst)
                address += inst.size
            else:
                words = self._data(address)
                yield self._line(address, _long(words), layout.faults.get(address, ""))
                address += 4 * len(words)
        if layout.odd_bytes:
            yield self._line(self.end, ".byte " + ", ".join(f"{byte:#04x}" for byte in layout.odd_bytes), "")

    def _data(self, start: int) -> list[int]:
        end = start + 4
        limit = end if start in self.layout.faults else min(self.end, start + 4 * _WORDS_PER_LINE)
        while end < limit and not (self.items[end] or end in self.labels or end in self.layout.faults):
            end += 4
        return self.layout.words[start // 4 : end // 4]

    def _instruction(self, inst: Instruction) -> ListingLine:
        key = (inst.word0, inst.word1)
        if key not in self.texts:
            text = format_instruction(inst)
            self.texts[key] = (text, is_portable(inst, text), remark(inst))
        text, portable, comment = self.texts[key]
        base, target = self.layout.pointers.get(inst.address, (None, None))
        if inst.op.flags & BRANCH:
            text = format_instruction(inst, self.labels.get(inst.branch_target, ""))
            comment = "" if inst.branch_target in self.labels else f"to {inst.branch_target:#x}, which starts no line"
        elif target in self.labels and base in self.labels and inst.size == 8:
            # A difference of labels is always a literal, and stays right when the code is edited.
            text, portable = format_instruction(inst, f"{self.labels[target]}-{self.labels[base]}"), True
        elif target in self.labels:
            comment = f"points at {self.labels[target]}"
        if not portable:
            text, comment = _long([inst.word0, inst.word1][: inst.size // 4]), text
        return self._line(inst.address, text, comment, inst)

    def _indent(self, address: int) -> str:
        return _INDENT * min(self.depths[address // 4], _DEEPEST_INDENT)

    def _line(self, address: int, text: str, comment: str, inst: Instruction | None = None) -> ListingLine:
        text = self._indent(address) + _INDENT + text
        if self.addresses:
            words = "".join(f" {word:08x}" for word in (inst.word0, inst.word1)[: inst.size // 4]) if inst else ""
            comment = f"{address:04x}:{words:19} {comment}".rstrip()
        return ListingLine(address, f"{text:{_COMMENT_COLUMN - 1}} ; {comment}" if comment else text, inst)
