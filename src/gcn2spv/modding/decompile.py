"""A module as text: GLSL, HLSL or MSL by way of SPIRV-Cross, or SPIR-V assembly."""

import tempfile
from pathlib import Path

from gcn2spv.errors import UnsupportedError
from gcn2spv.modding.programs import run_program

# Each keeps the plan's binding numbers.
LANGUAGES = {
    "glsl": ["--vulkan-semantics", "--version", "460"],
    "hlsl": ["--hlsl", "--shader-model", "62", "--hlsl-enable-compat", "--hlsl-enable-16bit-types"],
    "msl": ["--msl", "--msl-version", "20300", "--msl-decoration-binding"],
}


def decompile(spirv: bytes, language: str) -> str:
    return _convert(spirv, "spirv-cross", LANGUAGES[language], language.upper())


def spirv_text(spirv: bytes) -> str:
    return _convert(spirv, "spirv-dis", [], "text")


def _convert(spirv: bytes, program: str, arguments: list[str], form: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "module.spv").write_bytes(spirv)
        done = run_program(program, ["module.spv", *arguments], folder)
    if done.returncode:
        reason = done.stderr.strip().rpartition("exception: ")[2] or f"it ended with status {done.returncode}"
        raise UnsupportedError(f"{program} cannot write this shader as {form}: {reason}")
    return done.stdout
