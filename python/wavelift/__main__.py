"""The `wavelift` command."""

import signal
import sys

from wavelift._native import run_command


def main() -> int:
    # Python's own handler would only take effect when the command has ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(sys.argv, sys.executable)


if __name__ == "__main__":
    sys.exit(main())
