"""Print a script that completes gcn2spv's commands and flags.

example:
  gcn2spv completion bash > gcn2spv.bash
"""

import argparse
from importlib import import_module

import shtab

from gcn2spv.cli.main import COMMANDS, build_parser


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=shtab.SUPPORTED_SHELLS)


def run(args: argparse.Namespace) -> int:
    parser = build_parser([name for name, module, _ in COMMANDS if _is_installed(module)])
    _complete_paths(parser)
    print(shtab.complete(parser, args.shell))
    return 0


def _is_installed(module: str) -> bool:
    try:
        import_module(f"gcn2spv.cli.{module}")
    except ModuleNotFoundError:  # it needs the `run` extra
        return False
    return True


def _complete_paths(parser: argparse.ArgumentParser) -> None:
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for command in action.choices.values():
                _complete_paths(command)
        elif action.choices is None and action.nargs != 0:
            vars(action)["complete"] = shtab.FILE
