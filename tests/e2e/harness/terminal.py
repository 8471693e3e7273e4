"""A pseudo-terminal for a program to write to."""

import fcntl
import os
import pty
import select
import struct
import termios

from harness.waiting import PATIENCE_S


class Terminal:
    """Give `fd` to one program, and read what it shows once that has started."""

    def __init__(self, rows: int = 24, columns: int = 80) -> None:
        self.screen, self.fd = pty.openpty()
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
        self.open = {self.screen, self.fd}
        self.shown = b""

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        for fd in self.open:
            os.close(fd)

    def read(self) -> bool:
        """Adds to `shown`. False once the program has ended."""
        if self.fd in self.open:
            self.open.remove(self.fd)
            os.close(self.fd)
        assert select.select([self.screen], [], [], PATIENCE_S)[0], self.shown
        try:
            self.shown += os.read(self.screen, 1 << 16)
        except OSError:  # EIO is a terminal's end of file
            return False
        return True

    def read_until(self, text: bytes) -> None:
        while text not in self.shown:
            assert self.read(), f"it never showed {text!r}, only {self.shown!r}"

    def read_to_end(self) -> bytes:
        while self.read():
            pass
        return self.shown
