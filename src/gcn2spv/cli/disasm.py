"""Print a shader as GCN assembly. `gcn2spv asm` and llvm-mc both turn the text back into the same bytes.

examples:
  gcn2spv disasm examples/shaders/textured_ps.sb
  gcn2spv disasm examples/shaders/textured_ps.sb --addresses --nesting -o textured.s
"""

import argparse

import gcn2spv
from gcn2spv.cli.flags import add_input_arguments, load_input
from gcn2spv.cli.output import write_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    parser.add_argument("-o", "--output", metavar="OUT.s", help="default: standard output")
    parser.add_argument("--addresses", action="store_true", help="show each line's offset and dwords in a comment")
    parser.add_argument("--nesting", action="store_true", help="indent loops and conditional code")


def run(args: argparse.Namespace) -> int:
    write_output(args.output, gcn2spv.disassemble(load_input(args), addresses=args.addresses, nesting=args.nesting))
    return 0
