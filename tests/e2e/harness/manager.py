"""The service manager's end of NOTIFY_SOCKET."""

import os
import socket

from harness.daemon import Daemon
from harness.waiting import PATIENCE_S


class Manager:
    """Listens to a daemon's later starts."""

    def __init__(self, daemon: Daemon, watchdog_us: int | None = None) -> None:
        path = daemon.data.parent / "notify"
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(str(path))
        path.chmod(0o666)
        daemon.options["env"] = os.environ | {"NOTIFY_SOCKET": str(path)}
        if watchdog_us:
            daemon.options["env"]["WATCHDOG_USEC"] = str(watchdog_us)

    def hear(self, start: str) -> list[str]:
        """Every message up to the next one that starts so."""
        self.socket.settimeout(PATIENCE_S)
        heard = [self.socket.recv(4096).decode()]
        while not heard[-1].startswith(start):
            heard.append(self.socket.recv(4096).decode())
        return heard

    def close(self) -> None:
        self.socket.close()
