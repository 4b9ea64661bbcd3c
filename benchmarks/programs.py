"""Compute shaders of any length, in three shapes. Every instruction bears on the stored result."""

from collections.abc import Callable

import gcn2spv
from gcn2spv.gcn.assembler import assemble
from gcn2spv.gcn.descriptors import buffer_words
from gcn2spv.gcn.registers import register_value

_ENTRY = 0x100000
_DEEPEST = 900  # SPIR-V allows 1023 levels

# s[0:3] is a V#, s4 a number that is not known in advance, and v0 the thread's id.
_START = ["buffer_load_dwordx4 v[4:7], v0, s[0:3], 0 idxen", "s_waitcnt vmcnt(0)"]
_END = ["buffer_store_dwordx4 v[4:7], v0, s[0:3], 0 idxen", "s_endpgm"]


def straight(length: int) -> list[str]:
    operations = ["v_mul_f32", "v_add_f32", "v_mac_f32", "v_sub_f32", "v_max_f32"]
    return [f"{operations[n % 5]} v{4 + n % 4}, v{4 + (n + 1) % 4}, v{4 + (n + 3) % 4}" for n in range(length)]


def nesting(length: int) -> list[str]:
    """Ifs inside ifs, as deep as the length and SPIR-V allow, with a masked stretch at each level."""
    lines: list[str] = []
    levels = length // 12
    for first in range(0, levels, _DEEPEST):
        nest = range(first, min(first + _DEEPEST, levels))
        for level in nest:
            lines += [f"s_cmp_lt_u32 s4, {level + 100}", f"s_cbranch_scc1 after_{level}", "v_cmp_lt_f32 vcc, v4, v5"]
            lines += ["s_and_saveexec_b64 s[6:7], vcc", *straight(3), "s_mov_b64 exec, s[6:7]"]
        for level in reversed(nest):
            lines += [*straight(4), f"after_{level}:"]
    return lines


def loops(length: int) -> list[str]:
    """One loop after another: by turns a scalar counter, and lanes that leave when they are done."""
    lines: list[str] = []
    for pair in range(length // 24):
        lines += ["s_mov_b32 s5, 0", f"counted_{pair}:", *straight(7), "s_add_u32 s5, s5, 1", "s_cmp_lt_u32 s5, s4"]
        lines += [f"s_cbranch_scc1 counted_{pair}", "s_mov_b64 s[6:7], exec", "v_mov_b32 v1, 0", f"masked_{pair}:"]
        lines += [*straight(6), "v_add_i32 v1, vcc, 1, v1", "v_cmp_lt_u32 vcc, v1, v0", "s_and_b64 exec, exec, vcc"]
        lines += [f"s_cbranch_execnz masked_{pair}", "s_mov_b64 exec, s[6:7]"]
    return lines


SHAPES: dict[str, Callable[[int], list[str]]] = {"straight": straight, "nesting": nesting, "loops": loops}


def source(shape: str, length: int) -> list[str]:
    return [*_START, *SHAPES[shape](length), *_END]


def machine_code(lines: list[str]) -> bytes:
    return assemble("\n".join(lines))


def shader(code: bytes) -> gcn2spv.Shader:
    registers = {"COMPUTE_PGM_RSRC1": 0x2C0041, "COMPUTE_PGM_RSRC2": register_value("COMPUTE_PGM_RSRC2", USER_SGPR=5)}
    return gcn2spv.Shader(
        stage="cs",
        entry=_ENTRY,
        read=lambda address, size: code[address - _ENTRY :][:size] if address >= _ENTRY else b"",
        registers=registers | {"COMPUTE_NUM_THREAD_X": 64, "COMPUTE_NUM_THREAD_Y": 1, "COMPUTE_NUM_THREAD_Z": 1},
        user_data=[*buffer_words(0x2000_0000, 64, stride=16), 3],
        code_size=len(code),
    )
