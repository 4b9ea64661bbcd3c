"""Encodes the 64-bit memory and export instructions. Each function gives both dwords as one number."""

from collections.abc import Callable
from typing import Final

from gcn2spv.gcn import syntax
from gcn2spv.gcn.assembler.operands import (
    Operand,
    Sources,
    at_register,
    field,
    modifiers,
    operand,
    scalar_register,
    vector_register,
)
from gcn2spv.gcn.assembler.tokens import Line
from gcn2spv.gcn.instruction import (
    ATOMIC,
    DS,
    EXP,
    FLAT,
    GATHERS,
    GDS_ONLY,
    LOADS,
    MIMG,
    MTBUF,
    MUBUF,
    SAMPLES,
    TWO_OFFSETS,
    VGPR,
    Opcode,
)

_DATA_FORMAT_BIT: Final = 19
_NUMBER_FORMAT_BIT: Final = 23
_DEFAULT_DATA_FORMAT: Final = 1


def _operand_or_off(line: Line) -> Operand | None:
    if line.accept("off"):
        line.accept(",")
        return None
    return operand(line)


def _data(line: Line, given: Operand, count: int, status_word: bool) -> int:
    """Versions of LLVM differ on whether the operand includes the status word of `tfe`."""
    return vector_register(line, given, count + 1 if status_word and given.count == count + 1 else count)


def _power_of_two(line: Line, low: int, high: int) -> int:
    start = line.position
    size = line.known_integer(low, high, "the group size")
    if size & size - 1:
        raise line.error("the group size must be a power of two", start)
    return size


def _swizzle(line: Line) -> int:
    if not line.accept("swizzle"):
        return line.integer(0, 0xFFFF, "offset")
    line.expect("(")
    mode = line.peek()
    if mode not in ("quad_perm", "bitmask_perm", "broadcast", "swap", "reverse"):
        raise line.expected("QUAD_PERM, BITMASK_PERM, BROADCAST, SWAP or REVERSE")
    line.take()
    if mode == "quad_perm":
        pattern = 0x8000
        for lane in range(4):
            line.expect(",")
            pattern |= line.integer(0, 3, "a lane") << 2 * lane
    else:
        line.expect(",")
        pattern = _lane_masks(line, mode)
    line.expect(")")
    return pattern


def _lane_masks(line: Line, mode: str) -> int:
    """Five bits each of AND, OR and XOR mask, applied to the lane's number."""
    if mode == "swap":
        return 31 | _power_of_two(line, 1, 16) << 10
    if mode == "reverse":
        return 31 | _power_of_two(line, 2, 32) - 1 << 10
    if mode == "broadcast":
        size = _power_of_two(line, 2, 32)
        line.expect(",")
        return 32 - size | line.integer(0, size - 1, "the lane") << 5
    masks = {"0": 0, "1": 1 << 5, "p": 1, "i": 1 | 1 << 10}
    letters = line.peek().strip('"')
    if line.peek() != f'"{letters}"' or len(letters) != 5 or not set(letters) <= set(masks):
        raise line.expected('five of 0, 1, p and i in quotes, such as "01pip"')
    line.take()
    return sum(masks[letter] << 4 - position for position, letter in enumerate(letters))


def encode_ds(line: Line, op: Opcode) -> int:
    bits = 0b110110 << 26 | op.code << 18
    for count, shift in ((op.dst_count, 56), (op.src0_count, 32), (op.src1_count, 40), (op.src2_count, 48)):
        if count:
            bits |= vector_register(line, operand(line), count) << shift
    if op.flags & TWO_OFFSETS:
        fields = {"offset0": field("offset0", 0, 255), "offset1": field("offset1", 8, 255)}
    else:
        fields = {"offset": _swizzle if op.name == "ds_swizzle_b32" else field("offset", 0, 0xFFFF)}
    bits |= sum(modifiers(line, syntax.FLAGS[DS], fields).values())
    return bits | 1 << syntax.FLAGS[DS]["gds"] if op.flags & GDS_ONLY else bits


def _format(line: Line) -> int:
    if not line.accept("["):
        return line.integer(0, 127, "format") << _DATA_FORMAT_BIT
    data, number = _DEFAULT_DATA_FORMAT, 0
    for _ in range(2):
        if line.peek() in syntax.DATA_FORMATS:
            data = syntax.DATA_FORMATS.index(line.take())
        elif line.peek() in syntax.NUMBER_FORMATS:
            number = syntax.NUMBER_FORMATS.index(line.take())
        else:
            raise line.expected("a format such as BUF_DATA_FORMAT_32 or BUF_NUM_FORMAT_FLOAT")
        if not line.accept(","):
            break
    line.expect("]")
    return data << _DATA_FORMAT_BIT | number << _NUMBER_FORMAT_BIT


def _leading_format(line: Line) -> int:
    """The older `dfmt:4, nfmt:7,` before the scalar offset."""
    values = {"dfmt": _DEFAULT_DATA_FORMAT, "nfmt": 0}
    while line.peek() in values and line.peek(1) == ":":
        name = line.take()
        line.take()
        values[name] = line.integer(0, 15 if name == "dfmt" else 7, name)
        line.accept(",")
    return values["dfmt"] << _DATA_FORMAT_BIT | values["nfmt"] << _NUMBER_FORMAT_BIT


def _descriptor(line: Line, given: Operand, count: int) -> int:
    return scalar_register(line, given, count) // 4


def encode_buffer(line: Line, op: Opcode) -> int:
    typed = op.encoding == MTBUF
    bits = 0b111010 << 26 | op.code << 16 if typed else 0b111000 << 26 | op.code << 18
    if not op.src2_count:
        return bits
    start = line.position
    data, address = _operand_or_off(line), _operand_or_off(line)
    if address and address.code < VGPR and "lds" in line.tokens:  # a load into LDS need not name data registers
        resource = address
        data, address = None, data
    else:
        resource = operand(line)
    bits |= _descriptor(line, resource, 4) << 48
    fields: dict[str, Callable[[Line], int]] = {"offset": field("offset", 0, 0xFFF)}
    leading_format = 0
    if typed:
        leading_format = _leading_format(line)
        fields["format"] = _format
    offset, sources = operand(line), Sources(line)
    bits |= sources.scalar(offset, "b32") << 56
    if sources.literal:
        raise line.error("the scalar offset must be a register or an inline constant", offset.position)
    found = {"format": leading_format} | modifiers(line, syntax.FLAGS[op.encoding], fields)

    if data:
        bits |= _data(line, data, max(op.dst_count, op.src1_count), "tfe" in found) << 40
    elif "lds" not in found:
        raise line.error("expected the data registers", start)
    address_count = ("idxen" in found) + ("offen" in found)
    if "addr64" in found:
        if address_count:
            raise line.error("addr64 cannot be used with idxen or offen", start)
        address_count = 2
    if address and not address_count:
        raise line.error("an address needs idxen, offen or addr64; write 'off' for none", address.position)
    if address:
        bits |= vector_register(line, address, address_count) << 32
    elif address_count:
        raise line.error("idxen, offen and addr64 need an address in place of 'off'", start)
    return bits | sum(found.values())


def encode_image(line: Line, op: Opcode) -> int:
    data, address, resource = operand(line), operand(line), operand(line)
    bits = 0b111100 << 26 | op.code << 18
    if op.flags & SAMPLES:
        bits |= _descriptor(line, operand(line), 4) << 53
    found = modifiers(line, syntax.FLAGS[MIMG], {"dmask": field("dmask", 8, 15)})
    bits |= _descriptor(line, resource, 4 if "r128" in found and resource.count == 4 else 8) << 48
    channels = 4 if op.flags & GATHERS else max(1, found.get("dmask", 0).bit_count())
    bits |= _data(line, data, channels, "tfe" in found) << 40
    # Only the first address register is encoded. The descriptor decides how many follow it.
    bits |= vector_register(line, address, max(1, address.count)) << 32
    return bits | sum(found.values())


def encode_flat(line: Line, op: Opcode) -> int:
    given: list[Operand] = []
    while at_register(line):
        given.append(operand(line))
    end = line.position
    found = modifiers(line, syntax.FLAGS[FLAT], {})
    returns = bool(op.flags & LOADS or (op.flags & ATOMIC and "glc" in found))
    wanted = returns + 1 + bool(op.src1_count)
    if len(given) != wanted:
        condition = "" if not op.flags & ATOMIC else " with glc" if returns else " without glc"
        raise line.error(f"{op.name}{condition} takes {wanted} operands, not {len(given)}", end)
    bits = 0b110111 << 26 | op.code << 18 | sum(found.values())
    if returns:
        bits |= _data(line, given.pop(0), op.dst_count, "tfe" in found) << 56
    bits |= vector_register(line, given[0], 2) << 32
    return bits | vector_register(line, given[1], op.src1_count) << 40 if op.src1_count else bits


def encode_export(line: Line, op: Opcode) -> int:
    bits = 0b111110 << 26 | line.choice(syntax.EXPORT_TARGETS, "a target such as mrt0, pos0 or param0") << 4
    line.accept(",")
    sources = [_operand_or_off(line) for _ in range(4)]
    numbers = [vector_register(line, source, 1) if source else None for source in sources]
    found = modifiers(line, syntax.FLAGS[EXP], {})
    compressed = "compr" in found  # each register is then written twice, and enables two channels
    for slot, number in enumerate(numbers[::2] if compressed else numbers):
        if number is not None:
            bits |= number << 32 + 8 * slot | (3 << 2 * slot if compressed else 1 << slot)
    return bits | sum(found.values())


ENCODERS: Final = {
    DS: encode_ds,
    MUBUF: encode_buffer,
    MTBUF: encode_buffer,
    MIMG: encode_image,
    FLAT: encode_flat,
    EXP: encode_export,
}
