"""Write a .sb file from scratch, for shaders that were written in assembly."""

import struct
import zlib
from collections.abc import Iterable, Sequence

from gcn2spv.files import footer as footers
from gcn2spv.files import reflection as layouts
from gcn2spv.files import sb
from gcn2spv.files.container import Container, Reflection, pack_words
from gcn2spv.gcn.registers import program_register
from gcn2spv.shader import Stage

_SOURCE_STAGES: dict[Stage, int] = {"vs": 0, "es": 0, "ls": 0, "ps": 1, "cs": 2, "gs": 3, "hs": 4}
_FROM_ASSEMBLER = 4


def write_sb(shader: Container) -> bytes:
    """Uses the stage, code, registers, slots, semantics, constants, hash and reflection."""
    stage = shader.stage
    if stage is None:
        raise ValueError("a .sb file states its stage")
    slots = _pack("4B", shader.slots)
    program = _program(shader, stage, slots)
    tables = _stage_tables(shader, stage, slots)
    registers = (program_register(stage, "RSRC1"), program_register(stage, "RSRC2"), *sb.STAGE_REGISTERS[stage])
    block_size = 16 + 4 * len(registers) + len(tables)

    body = sb.MAGIC + struct.pack("<2H2BxB4x", 7, 2, _number(sb.STAGES, stage), block_size // 4, 1)
    body += pack_words([len(program) | len(shader.slots) << 24, len(shader.constants) // 16, block_size, 0xFFFFFFFF])
    body += pack_words([shader.registers.get(name, 0) for name in registers]) + tables + program + shader.constants

    group_size = [shader.registers.get(name, 0) for name in sb.STAGE_REGISTERS["cs"]]
    outer = (shader.hash or 0, _SOURCE_STAGES[stage], 1, 0, _FROM_ASSEMBLER, len(body), *group_size)
    return sb.VERSION + struct.pack("<2xQ4BI4x3H6x", *outer) + body + _reflection(shader.reflection)


def _pack(layout: str, rows: Iterable[Sequence[int]]) -> bytes:
    return b"".join(struct.pack(layout, *row) for row in rows)


def _number(numbering: dict[int, Stage], stage: Stage) -> int:
    return next(number for number, each in numbering.items() if each == stage)


def _program(shader: Container, stage: Stage, slots: bytes) -> bytes:
    """The code, the copy of the slots and the footer."""
    program = bytearray(shader.code + bytes((shader.code_size + len(slots)) % 8) + slots)
    footer_offset = len(program)
    packed = _number(footers.STAGES, stage) << 2 | shader.code_size << 8
    program += footers.LAYOUT.pack(footers.MAGIC, 7, packed, 0, len(shader.slots), 0, 0, shader.hash or 0, 0)
    seal(program, footer_offset, announce=program.startswith(footers.PROLOGUE))
    return bytes(program)


def seal(program: bytearray, footer_offset: int, announce: bool) -> None:
    """Point the first instruction at the footer if `announce`, and put the CRC right."""
    if announce:
        struct.pack_into("<I", program, 4, footer_offset // 8 - 1)
    crc = zlib.crc32(program[: footer_offset + footers.CRC_COVERS])
    struct.pack_into("<I", program, footer_offset + footers.SIZE - 4, crc)


def _stage_tables(shader: Container, stage: Stage, slots: bytes) -> bytes:
    tables = struct.pack("2B2x", len(shader.vertex_inputs or shader.pixel_inputs), len(shader.vertex_exports)) + slots
    if stage == "vs":
        tables += _pack("3Bx", shader.vertex_inputs) + _pack("2B", shader.vertex_exports)
    elif stage == "ps":
        tables += _pack("2B", shader.pixel_inputs)
    return tables + bytes(-len(tables) % 4)


def _reflection(reflection: Reflection) -> bytes:
    table = bytearray(layouts.HEAD.size)
    names: list[tuple[int, str]] = []  # where each name's offset goes

    def record(layout: str, fields: Sequence[int], *record_names: str) -> None:
        table.extend(struct.pack(layout, *fields, *[0] * len(record_names)))
        names.extend((len(table) - 4 * (len(record_names) - index), name) for index, name in enumerate(record_names))

    variables = [variable for resource in reflection.resources for variable in resource.variables]
    first = 0
    for name, kind, api_slot, size, element_type, members in reflection.resources:
        record(layouts.RESOURCE_RECORD, (api_slot, size, kind, 0, element_type, len(members), first), name)
        first += len(members)
    for name, code, offset, size, length in variables:
        record(layouts.VARIABLE_RECORD, (code, 1, 0, 3, offset, size, length, 0xFFFFFFFF, 0, 0xFFFFFFFF), name, "")
    for api_slot, name in reflection.samplers:
        record(layouts.SAMPLER_RECORD, (api_slot,), name)
    for name, code, semantic, position, index, semantic_name in reflection.inputs + reflection.outputs:
        record(layouts.VARYING_RECORD, (code, semantic, index, position, 0, 0), name, semantic_name)

    strings_start = len(table)
    for field, name in names:
        struct.pack_into("<I", table, field, len(table) - field)
        table += name.encode() + b"\0"
    table += bytes(-len(table) % 4)
    counts = (len(reflection.resources), 0, len(variables), len(reflection.samplers))
    varyings = (len(reflection.inputs), len(reflection.outputs), 0)
    layouts.HEAD.pack_into(table, 0, *counts, *varyings, 0, len(table) - strings_start)
    return bytes(table)
