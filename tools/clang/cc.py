"""Compile C to a GFX7 shader: writes NAME.{ll,s,bin,json} into the output folder.

clang has no attribute for the shader calling conventions, so the IR is patched before it is optimised:
{cs,ps,vs}_main becomes amdgpu_{cs,ps,vs}, and parameters named s_* become `inreg` (SGPRs, in order).
LLVM leaves RSRC2's user SGPR count and id enables at 0.
"""

import argparse
import json
import re
import struct
import subprocess
import sys
from pathlib import Path

REGISTERS = {
    0xB848: "COMPUTE_PGM_RSRC1",
    0xB84C: "COMPUTE_PGM_RSRC2",
    0xB860: "COMPUTE_TMPRING_SIZE",
    0xB028: "SPI_SHADER_PGM_RSRC1_PS",
    0xB02C: "SPI_SHADER_PGM_RSRC2_PS",
    0xB128: "SPI_SHADER_PGM_RSRC1_VS",
    0x286CC: "SPI_PS_INPUT_ENA",
    0x286D0: "SPI_PS_INPUT_ADDR",
    0x286E8: "SPI_TMPRING_SIZE",
    4: "spilled_sgprs",
    8: "spilled_vgprs",
}
CLANG = (
    "clang-19 -target amdgcn-- -mcpu=bonaire -nogpulib -Xclang -mcode-object-version=none -O2 -ffp-contract=off "
    "-fno-discard-value-names -Xclang -disable-llvm-passes -S -emit-llvm -o -"
).split()


def run(*command: str | Path, stdin: str | None = None) -> str:
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def with_shader_convention(ir: str, threads: int) -> str:
    def patch(match: re.Match[str]) -> str:
        stage, parameters, attributes = match.groups()
        parameters = re.sub(r" (%s_\w+)", r" inreg \1", parameters)
        extra = '"denormal-fp-math-f32"="preserve-sign,preserve-sign"'
        if stage == "cs":
            extra += f' "amdgpu-flat-work-group-size"="{threads},{threads}"'
        return f"define amdgpu_{stage} void @{stage}_main({parameters}) #{attributes} {extra} {{"

    ir, count = re.subn(r"define [\w ]*void @(cs|ps|vs)_main\((.*)\)[\w ]* #(\d+) \{", patch, ir)
    if count != 1:
        sys.exit("need exactly one cs_main, ps_main or vs_main")
    return ir


def compile_shader(source: Path, out: Path, level: str, threads: int) -> None:
    out.mkdir(parents=True, exist_ok=True)
    stem = out / source.stem
    optimised, elf, config = Path(f"{stem}.ll"), Path(f"{stem}.o"), Path(f"{stem}.config")
    run("opt-19", f"-O{level}", "-S", "-o", optimised, stdin=with_shader_convention(run(*CLANG, source), threads))
    run("llc-19", f"-O{level}", "-mcpu=bonaire", optimised, "-o", f"{stem}.s")
    run("llc-19", f"-O{level}", "-mcpu=bonaire", "-filetype=obj", optimised, "-o", elf)
    run("llvm-objcopy-19", f"--dump-section=.text={stem}.bin", f"--dump-section=.AMDGPU.config={config}", elf)
    pairs = struct.iter_unpack("<II", config.read_bytes())
    Path(f"{stem}.json").write_text(json.dumps({REGISTERS.get(key, hex(key)): hex(value) for key, value in pairs}))
    elf.unlink()
    config.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("-o", dest="out", type=Path, default=Path(), help="the output folder")
    parser.add_argument("-O", dest="level", default="2", help="the optimisation level")
    parser.add_argument("--threads", type=int, default=128, help="the workgroup size")
    args = parser.parse_args()
    compile_shader(args.source, args.out, args.level, args.threads)
