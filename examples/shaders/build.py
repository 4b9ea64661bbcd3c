"""Assemble each .s file here and wrap it as a .sb, with registers, usage slots and names.

python examples/shaders/build.py
"""

import hashlib
from pathlib import Path
from typing import Any

from gcn2spv.files import container as kinds
from gcn2spv.files.container import (
    FIRST_VARYING,
    Container,
    PixelInput,
    Reflection,
    Resource,
    Slot,
    Variable,
    Varying,
    VertexExport,
    VertexInput,
)
from gcn2spv.files.reflection import CONSTANT_BUFFER_KIND, TARGET_SEMANTIC, USER_SEMANTIC
from gcn2spv.files.writer import write_sb
from gcn2spv.gcn.assembler import assemble
from gcn2spv.gcn.registers import program_register, register_value
from gcn2spv.shader import Stage

HERE = Path(__file__).parent

# Reflection's numbers for types and for kinds of resource.
FLOAT, FLOAT2, FLOAT3, FLOAT4, UINT, FLOAT4X4 = 0, 1, 2, 3, 12, 35
TEXTURE_2D, STRUCTURED_BUFFER, WRITABLE_STRUCTURED_BUFFER = 2, 10, 18
IMAGE_DESCRIPTOR = 3  # slot flags: an image, of eight dwords


def program(stage: Stage, sgprs: int, vgprs: int, **rsrc2: int) -> dict[str, int]:
    first, second = program_register(stage, "RSRC1"), program_register(stage, "RSRC2")
    return {
        first: register_value(first, SGPRS=sgprs // 8 - 1, VGPRS=vgprs // 4 - 1, FLOAT_MODE=0xC0, DX10_CLAMP=1),
        second: register_value(second, **rsrc2),
    }


def constants(name: str, *variables: Variable) -> Resource:
    size = variables[-1].offset + variables[-1].size
    return Resource(name, CONSTANT_BUFFER_KIND, api_slot=0, size=size, variables=variables)


SHADERS: dict[str, dict[str, Any]] = {
    "textured_vs": {
        "stage": "vs",
        "registers": program("vs", sgprs=32, vgprs=12, USER_SGPR=8) | {"SPI_SHADER_POS_FORMAT": 4},
        "slots": (
            Slot(kinds.FETCH_SHADER, 0, 0),
            Slot(kinds.VERTEX_BUFFER_TABLE, 0, 2),
            Slot(kinds.CONSTANT_BUFFER, 0, 4),
        ),
        "vertex_inputs": (VertexInput(0, vgpr=4, components=3), VertexInput(1, vgpr=8, components=2)),
        "vertex_exports": (VertexExport(FIRST_VARYING, parameter=0),),
        "reflection": Reflection(
            resources=(constants("Transform", Variable("mvp", FLOAT4X4, offset=0, size=64)),),
            inputs=(Varying("position", FLOAT3, USER_SEMANTIC, 0), Varying("uv", FLOAT2, USER_SEMANTIC, 1)),
            outputs=(Varying("texcoord", FLOAT2, USER_SEMANTIC, 0),),
        ),
    },
    "textured_ps": {
        "stage": "ps",
        "registers": program("ps", sgprs=24, vgprs=4, USER_SGPR=16)
        | {
            "SPI_PS_INPUT_ENA": register_value("SPI_PS_INPUT_ENA", PERSP_CENTER_ENA=1),
            "SPI_PS_INPUT_ADDR": register_value("SPI_PS_INPUT_ADDR", PERSP_CENTER_ENA=1),
            "SPI_PS_IN_CONTROL": register_value("SPI_PS_IN_CONTROL", NUM_INTERP=1),
            "SPI_SHADER_COL_FORMAT": 4,  # packed halves
            "CB_SHADER_MASK": 0xF,
            "DB_SHADER_CONTROL": register_value("DB_SHADER_CONTROL", Z_ORDER=1),
        },
        "slots": (
            Slot(kinds.RESOURCE, 0, 0, IMAGE_DESCRIPTOR),
            Slot(kinds.SAMPLER, 0, 8),
            Slot(kinds.CONSTANT_BUFFER, 0, 12),
        ),
        "pixel_inputs": (PixelInput(FIRST_VARYING),),
        "reflection": Reflection(
            resources=(Resource("albedo", TEXTURE_2D, 0), constants("Material", Variable("tint", FLOAT4, 0, 16))),
            samplers=((0, "albedo_sampler"),),
            inputs=(Varying("texcoord", FLOAT2, USER_SEMANTIC, 0),),
            outputs=(Varying("color", FLOAT4, TARGET_SEMANTIC, 0),),
        ),
    },
    "saxpy_cs": {
        "stage": "cs",
        "registers": program("cs", sgprs=16, vgprs=4, USER_SGPR=12, TGID_X_EN=1)
        | {"COMPUTE_NUM_THREAD_X": 64, "COMPUTE_NUM_THREAD_Y": 1, "COMPUTE_NUM_THREAD_Z": 1},
        "slots": (Slot(kinds.RESOURCE, 0, 0), Slot(kinds.WRITABLE_RESOURCE, 0, 4), Slot(kinds.CONSTANT_BUFFER, 0, 8)),
        "reflection": Reflection(
            resources=(
                Resource("x", STRUCTURED_BUFFER, 0, size=4, element_type=FLOAT),
                Resource("y", WRITABLE_STRUCTURED_BUFFER, 0, size=4, element_type=FLOAT),
                constants("Parameters", Variable("scale", FLOAT, 0, 4), Variable("count", UINT, 4, 4)),
            ),
        ),
    },
}


def build(name: str) -> bytes:
    source = HERE / f"{name}.s"
    code = assemble(source.read_text(encoding="utf-8"), source.name)
    shader_hash = int.from_bytes(hashlib.sha256(code).digest()[:8], "little")
    return write_sb(Container(format="sb", image=code, code_size=len(code), hash=shader_hash, **SHADERS[name]))


if __name__ == "__main__":
    for name in SHADERS:
        (HERE / f"{name}.sb").write_bytes(build(name))
