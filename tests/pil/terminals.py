import os
import tty
from contextlib import contextmanager


@contextmanager
def pseudo_terminal():
    """A serial line: the descriptor of the board's end, and the device of the host's."""
    board_end, host_end = os.openpty()
    try:
        tty.setraw(host_end)
        yield board_end, os.ttyname(host_end)
    finally:
        os.close(board_end)
        os.close(host_end)
