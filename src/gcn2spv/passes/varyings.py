"""Turns accesses to the memory between stages into inputs and outputs, one for each dword.

ring_store lds, (mul %vertex, 32) + 16, %x     =>    output @out4, %x
%y = ring_load lds, (mul %i, 32) + 16          =>    %y = input @in4[%i]

An address that may name several dwords is compared with each of them as the shader runs.
"""

from typing import Final, final

from gcn2spv import limits
from gcn2spv.errors import LimitError
from gcn2spv.ir import ops
from gcn2spv.ir.builder import ONE
from gcn2spv.ir.graph import NONE, Node
from gcn2spv.ir.places import Port
from gcn2spv.ir.reach import FAR, Reach
from gcn2spv.ir.types import FLOAT, UINT
from gcn2spv.lift import interface
from gcn2spv.lift.stages import tessellation, vertex_ring
from gcn2spv.lift.stages.link import ESGS_RING, FACTOR_RING, LDS, Link, Varying
from gcn2spv.lift.wave import Wave
from gcn2spv.passes.addresses import Addresses
from gcn2spv.passes.dead_code import remove_dead_code
from gcn2spv.passes.patches import add_barriers, lay_out_patch

_LEVEL_64: Final = 0x42800000
# The factor ring's dwords by domain: 0 to 3 are outer levels, 4 and 5 inner ones
_LEVELS: Final = [[1, 0], [0, 1, 2, 4], [0, 1, 2, 3, 4, 5]]


def lower_varyings(w: Wave, link: Link) -> None:
    _Lowering(w, link).run()
    if link.role == "hs":
        remove_dead_code(w.b.function)
        add_barriers(w)


def find_wanted(w: Wave, link: Link) -> list[tuple[int, Reach]]:
    """What a domain shader reads."""
    lowering = _Lowering(w, link)
    return [(node.imm, lowering.addresses.of(node.a)) for node in lowering.loads]


def forget_unwritten(w: Wave, link: Link) -> None:
    """The next stage may read only what the finished module declares."""
    declared: set[int] = set()
    for place in w.b.function.places:
        if isinstance(place, Port) and place.output and place.used and place.decorations:
            if place.decorations[0][0] == interface.COMPONENT:
                declared.add(4 * place.location + place.decorations[0][1])
    link.outputs = [each for each in link.outputs if each.position in declared]


@final
class _Lowering:
    def __init__(self, w: Wave, link: Link) -> None:
        self.w = w
        self.link = link
        function = w.b.function
        for block in function.blocks:
            for node in block.nodes:
                if node.op is ops.RING_OFFSET:
                    node.forward = node.a
        remove_dead_code(function)
        vertex_ring.settle_streams(w, link)
        self.loads = [node for block in function.blocks for node in block.nodes if node.op is ops.RING_LOAD]
        self.stores = [node for block in function.blocks for node in block.nodes if node.op is ops.RING_STORE]
        self.addresses = Addresses(w, [node.a for node in self.loads + self.stores], link.threads, link.shares_lds)
        self._inputs: dict[tuple[int, int], Varying] = {}  # by memory and address
        self._outputs: dict[tuple[int, int], Varying] = {}
        self._ports: dict[int, Port] = {}
        self._invocation = NONE

    def run(self) -> None:
        w, b, link = self.w, self.w.b, self.link
        if self.addresses.lacks_constants:
            raise w.unsupported("addresses between stages depend on constants that only a capture of the draw holds")
        for each in link.inputs:
            each.count = link.vertices_in or each.count
        self._inputs = _by_address(link.inputs)
        if link.role == "hs":
            loads = [(node.imm, self.addresses.of(node.a).over(link.threads)) for node in self.loads]
            stores = [(node, self.addresses.of(node.a)) for node in self.stores if node.imm != FACTOR_RING]
            link.outputs = lay_out_patch(w, link, stores, loads + link.wanted)
            self._outputs = _by_address(link.outputs)
            self._begin_patch()
        else:
            self._lay_out_vertex()
        for block in b.function.blocks:
            b.block = block
            nodes, block.nodes = block.nodes, []
            for node in nodes:
                b.address = node.address
                if node.op is ops.RING_LOAD:
                    node.forward = self._load(node.imm, node.a, self.addresses.of(node.a), True)
                elif node.op is ops.RING_STORE:
                    self._store(node, self.addresses.of(node.a))
                elif node.op is ops.OWN_VERTEX:
                    node.forward = node.a
                else:
                    block.nodes.append(node)

    # Layout

    def _lay_out_vertex(self) -> None:
        w, link = self.w, self.link
        link.outputs = []
        for node in self.stores:
            w.b.address = node.address
            reach = self.addresses.of(node.a)
            if node.imm == ESGS_RING:
                stride, size = 4, 256 * (w.context.register("VGT_ESGS_RING_ITEMSIZE", 0, 15) or limits.VARYING_DWORDS)
            elif link.role != "ls":
                raise w.unsupported("a domain shader cannot store to the memory of its patch")
            elif reach.per_vertex <= 0 or any(each.stride != reach.per_vertex for each in link.outputs[:1]):
                raise w.unsupported("a local shader must store at a fixed stride times its place in the group")
            else:
                stride = size = reach.per_vertex
            for base in _within(reach, size, 256 if node.imm == ESGS_RING else 4):
                if (node.imm, base) not in self._outputs:
                    if len(link.outputs) == limits.VARYING_DWORDS:
                        raise LimitError(f"a vertex has more than {limits.VARYING_DWORDS} dwords", node.address)
                    varying = self._outputs[node.imm, base] = Varying(node.imm, base, stride, 1)
                    varying.position = len(link.outputs)
                    link.outputs.append(varying)

    def _begin_patch(self) -> None:
        """Outputs that lie where the local shader stored start with its values."""
        b, ports = self.w.b, self.w.interface
        b.block, b.address = b.function.blocks[0], 0
        present = next((node for node in b.block.nodes if node.op is ops.PRESENT), b.true)
        self._invocation = ports.read(ports.built_in(interface.INVOCATION_ID, UINT))
        for each in self.link.outputs:
            if any((each.memory, address) in self._inputs for address in each.addresses()):
                address = b.add(b.mul(self._invocation, b.const(each.stride)), b.const(each.base))
                value = self._load(LDS, address, Reach(each.base, each.stride), False)
                self._write(each, b.both(present, b.ult(self._invocation, b.const(each.count))), value)

    def _port(self, varying: Varying, output: bool) -> Port:
        port = self._ports.get(2 * varying.position + output)
        if port is None:
            name = f"{'patch' if varying.stride == 0 else 'vertex'}_{'out' if output else 'in'}{varying.position}"
            port = self._ports[2 * varying.position + output] = Port(name, output, UINT, varying.position >> 2)
            port.decorations = [[interface.COMPONENT, varying.position & 3]]
            if varying.stride == 0:
                port.decorations.append([interface.PATCH])
                port.shared = output
            elif not output:
                port.length = max([each.count for each in self.link.inputs])
            elif self.link.role == "hs":
                port.length = self.link.vertices_out
            self.w.b.function.add_place(port)
        return port

    # Accesses

    def _load(self, memory: int, address: Node, reach: Reach, outputs_too: bool) -> Node:
        """What nothing has stored is unspecified, so the first candidate needs no test."""
        b, link = self.w.b, self.link
        anywhere = reach.over(link.threads if outputs_too else link.vertices_out)
        value = b.zero
        for output in (False, True) if outputs_too and link.role == "hs" else (False,):
            for varying in _candidates(self._outputs if output else self._inputs, memory, anywhere):
                port, own = self._port(varying, output), _is_own(varying, reach)
                vertex, hit = (self._invocation, b.true) if own else self._vertex_at(varying, address, reach)
                if own and varying.count < link.vertices_out:
                    vertex, hit = b.umin(vertex, b.const(varying.count - 1)), b.ult(vertex, b.const(varying.count))
                read = b.append(ops.PORT_LOAD if output else ops.INPUT, vertex)
                read.place, read.type = port, UINT
                port.shared = port.shared or (output and not own)
                value = read if value is b.zero else b.select(hit, read, value)
        return value

    def _vertex_at(self, varying: Varying, address: Node, reach: Reach) -> tuple[Node, Node]:
        """Which vertex an address names, and whether it names any."""
        b, stride = self.w.b, varying.stride
        if reach.is_constant():
            return b.const((reach.anchor - varying.base) // stride) if stride else NONE, b.true
        if stride == 0:
            return NONE, b.eq(address, b.const(varying.base))
        distance = b.sub(address, b.const(varying.base)) if stride > 0 else b.sub(b.const(varying.base), address)
        vertex = b.udiv(distance, b.const(abs(stride)))
        hit = b.both(b.eq(b.umod(distance, b.const(abs(stride))), b.zero), b.ult(vertex, b.const(varying.count)))
        return b.umin(vertex, b.const(varying.count - 1)), hit

    def _store(self, node: Node, reach: Reach) -> None:
        b, link, mask = self.w.b, self.link, node.mask
        assert mask is not None
        if node.imm == FACTOR_RING:
            self._store_factor(node, mask, reach.over(link.threads))
            return
        for varying in _candidates(self._outputs, node.imm, reach.over(link.threads)):
            if link.role != "hs":
                certain, place = reach.is_exact(), b.const(varying.base)
            elif varying.stride == 0:
                certain, place = reach.is_constant(), b.const(varying.base)
            elif varying.stride == reach.per_vertex and reach.may_be(varying.base):
                certain = reach.is_exact()
                place = b.add(b.mul(self._invocation, b.const(varying.stride)), b.const(varying.base))
            else:
                continue
            self._write(varying, mask if certain else b.both(mask, b.eq(node.a, place)), node.b)

    def _write(self, varying: Varying, mask: Node, value: Node) -> None:
        port = self._port(varying, True)
        self._output(port, mask, value, self._invocation if port.length else NONE)

    def _output(self, port: Port, mask: Node, value: Node, index: Node) -> None:
        self.w.interface.write(port, mask, [value], index)
        if self.link.role == "hs":
            self.w.b.block.nodes[-1].op = ops.PORT_STORE

    def _store_factor(self, node: Node, mask: Node, reach: Reach) -> None:
        """With DYNAMIC_HS, a control word comes before the factors of the first patch."""
        w, b = self.w, self.w.b
        first = 4 * w.context.register("VGT_SHADER_STAGES_EN", 8, 1)
        for position, level in enumerate(_LEVELS[tessellation.domain(w)]):
            address = first + 4 * position
            if reach.may_be(address):
                port = w.interface.built_in(interface.TESS_LEVEL_OUTER + level // 4, FLOAT, True)
                port.length, port.decorations, port.shared = 4 if level < 4 else 2, [[interface.PATCH]], True
                hit = mask if reach.is_exact() else b.both(mask, b.eq(node.a, b.const(address)))
                self._output(port, hit, self._clamped(node.b), b.const(level & 3))

    def _clamped(self, level: Node) -> Node:
        """A level that culls its patch still does."""
        b, context = self.w.b, self.w.context
        least, most = context.register("VGT_HOS_MIN_TESS_LEVEL"), context.register("VGT_HOS_MAX_TESS_LEVEL")
        if 0 < most < _LEVEL_64:
            level = b.select(b.pure(ops.FLT, b.const(most), level), b.const(most), level)
        if ONE < least <= _LEVEL_64:
            low = b.both(b.pure(ops.FLT, b.zero, level), b.pure(ops.FLT, level, b.const(least)))
            level = b.select(low, b.const(least), level)
        return level


def _by_address(varyings: list[Varying]) -> dict[tuple[int, int], Varying]:
    return {(each.memory, address): each for each in varyings for address in each.addresses()}


def _candidates(table: dict[tuple[int, int], Varying], memory: int, reach: Reach) -> list[Varying]:
    if reach.is_exact():
        keys = [(memory, reach.anchor)]
    else:
        keys = [key for key in table if key[0] == memory and reach.may_be(key[1])]
    return list({table[key].position: table[key] for key in keys if key in table}.values())


def _is_own(varying: Varying, reach: Reach) -> bool:
    return reach.is_exact() and reach.anchor == varying.base and reach.per_vertex == varying.stride != 0


def _within(reach: Reach, size: int, unit: int) -> list[int]:
    """The addresses that a store may have in a record. Only one that is computed is held to the record's size."""
    if reach.is_exact():
        return [reach.anchor]
    return [address for address in range(0, min(size, FAR), unit) if reach.may_be(address)]
