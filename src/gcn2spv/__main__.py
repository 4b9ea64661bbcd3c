"""The command as a process of its own."""

import gc
import sys


def run() -> int:
    # Importing makes many objects and no garbage. Looking for some, then and at exit, is a tenth of a short run.
    gc.set_threshold(100_000)
    from gcn2spv.cli.main import main

    status = main()
    gc.freeze()
    return status


if __name__ == "__main__":
    sys.exit(run())
