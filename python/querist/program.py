"""The install of Querist that the package carries."""

import os
import signal
import sys
from pathlib import Path

# With this folder in CMAKE_PREFIX_PATH, `find_package(Querist)` finds the C++ libraries.
PREFIX = Path(__file__).parent
PROGRAM = PREFIX / "bin" / "querist"


def main() -> None:
    """The `querist` command."""
    # Python ignores these two, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, [str(PROGRAM), *sys.argv[1:]])
