"""What one stage of a geometry or tessellation pipeline has to know about its neighbours.

The hardware passes data between these stages through memory. Here each invocation runs as if its primitive or patch
were the first of its wave, so that an address in that memory names one varying.
"""

from typing import Final, final

from gcn2spv.ir.graph import NONE, Node
from gcn2spv.ir.reach import Reach

# The memories
ESGS_RING: Final = 0
GSVS_RING: Final = 1
LDS: Final = 2
OFF_CHIP_RING: Final = 3
FACTOR_RING: Final = 4

COPY_USER_DATA: Final = 16  # where the user data of a geometry shader goes on with that of its copy shader
COPY_ENTRY: Final = 32  # and then with the two words of that shader's address


@final
class Varying:
    """One dword of each of `count` vertices, `stride` bytes apart, or of the whole patch if the stride is 0."""

    def __init__(self, memory: int, base: int, stride: int, count: int) -> None:
        self.memory = memory
        self.base = base
        self.stride = stride
        self.count = count
        self.position = 0  # four times the location, plus the component

    def addresses(self) -> list[int]:
        return [self.base + self.stride * vertex for vertex in range(self.count)]


@final
class Link:
    def __init__(self, role: str, inputs: list[Varying]) -> None:
        self.role = role  # ls, hs, ds, es or gs; a domain shader runs as a vs or an es
        self.inputs = inputs
        self.outputs: list[Varying] = []  # the translation fills these in
        self.tessellated = False  # a geometry shader follows a domain shader
        self.wanted: list[tuple[int, Reach]] = []  # for a hull shader: each memory and address that is read after it
        self.shares_lds = role == "ls" or role == "hs" or role == "ds"
        # What earlier lifts found out
        self.rings: dict[int, int] = {}  # by the row of a V#'s first word
        self.vertex_counts: list[int] = []  # of each stream, where all are constant
        # Of the lift in progress
        self.present = NONE
        self.marks: dict[int, int] = {}  # by node; see `rings`
        self.doubted = False  # an access may have been taken for the wrong kind, for want of `rings`
        self.gsvs_start = -1  # the row of the first word of the V# through which the copy shader reads
        self.stream_starts: list[Node] = []  # see `vertex_ring`
        self.vertices_in = 0
        self.threads = 1  # of a hull shader
        self.vertices_out = 1  # Vulkan's invocations of a hull shader
        self.streams: list[int] = []
        self.copied_stream = -1  # once the geometry shader's own code is done
        self.in_copy_shader = False  # for messages
        self.counts: list[Node] = []
        self.saved_slots: list[Node] = []
        self.skipped: set[int] = set()  # the blocks of the copy shader that belong to other streams

    def restart(self, present: Node) -> None:
        self.present, self.marks, self.doubted, self.stream_starts = present, {}, False, []
        self.copied_stream, self.in_copy_shader, self.skipped = -1, False, set()
