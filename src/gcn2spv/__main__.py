import sys

from gcn2spv.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
