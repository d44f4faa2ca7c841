"""The command `crosstorch`, and `python -m crosstorch`."""

import os
import signal
import sys

from .command import Error, environment, find_program


def main() -> None:
    """Replaces this process with the program."""
    try:
        program = find_program()
    except Error as error:
        sys.exit(f"error: {error}")
    # Python ignores these signals, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(program, [program, *sys.argv[1:]], environment())


if __name__ == "__main__":
    main()
