"""Assemble GCN assembly in LLVM's syntax: to bare code, or into a copy of the file that it came from.

examples:
  gcn2spv disasm examples/shaders/textured_ps.sb -o textured.s
  gcn2spv asm textured.s -o textured.bin
  gcn2spv asm textured.s --into examples/shaders/textured_ps.sb -o patched.sb
"""

import argparse
import sys
from contextlib import nullcontext

from gcn2spv import limits
from gcn2spv.cli.output import write_output
from gcn2spv.errors import LimitError, MalformedError
from gcn2spv.files.patch import patch
from gcn2spv.files.reading import read_source
from gcn2spv.gcn.assembler import assemble


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("input", metavar="IN.s", help="assembly text, or - for standard input")
    parser.add_argument("-o", "--output", metavar="OUT", required=True, help="the file to write")
    parser.add_argument(
        "--into",
        metavar="ORIGINAL",
        help="write a copy of this .sb or piglet file with the new code, and its sizes, register counts and CRC",
    )


def run(args: argparse.Namespace) -> int:
    name = "standard input" if args.input == "-" else args.input
    code = assemble(_read_text(args.input, name), name)
    if not code:
        raise MalformedError("there is no instruction or data in it", file=name)
    if args.into is not None:
        original, original_name = read_source(args.into)
        code = patch(original, code, original_name)
    write_output(args.output, code)
    return 0


def _read_text(path: str, name: str) -> str:
    with nullcontext(sys.stdin.buffer) if path == "-" else open(path, "rb") as file:
        data = file.read(limits.ASSEMBLY_TEXT + 1)
    if len(data) > limits.ASSEMBLY_TEXT:
        raise LimitError(f"assembly text may have {limits.ASSEMBLY_TEXT} bytes", file=name)
    try:
        return data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise MalformedError(f"line {line} is not UTF-8 text: save the assembly as UTF-8", file=name) from None
