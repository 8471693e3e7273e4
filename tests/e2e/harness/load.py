"""Load that keeps the daemon busy: Python encodes before it starts, and decodes after it ends."""

import io
import socket
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from harness.daemon import Daemon
from harness.resp import RESP2
from harness.waiting import wait_until
from harness.wire import Protocol, Reply, Request


class Load:
    """One connection's requests, sent as fast as the daemon takes them. It may be run again."""

    def __init__(self, requests: Iterable[Request], protocol: Protocol = RESP2) -> None:
        self.protocol = protocol
        self.requests = list(requests)
        self.count = len(self.requests)
        self.bytes = b"".join(protocol.encode(*words) for words in self.requests)
        self.received = bytearray()

    def start(self, daemon: Daemon) -> None:
        self.socket = daemon.connect(self.protocol).socket
        self.received = bytearray()
        threads = ThreadPoolExecutor(2)
        self.jobs = [threads.submit(self.send), threads.submit(self.receive)]
        threads.shutdown(wait=False)

    def send(self) -> None:
        with suppress(ConnectionError):
            # In pieces, since the socket's time limit is for a whole call.
            for at in range(0, len(self.bytes), 1 << 18):
                self.socket.sendall(self.bytes[at : at + (1 << 18)])
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_WR)

    def receive(self) -> None:
        with suppress(ConnectionError):
            while data := self.socket.recv(1 << 20):
                self.received += data

    def has_ended(self) -> bool:
        return self.jobs[-1].done()

    def replies(self) -> list[Reply]:
        """Waits for the connection to end. There are fewer than requests if the daemon did too."""
        for job in self.jobs:
            job.result()
        stream = io.BytesIO(self.received)
        replies = []
        with suppress(EOFError):
            while True:
                replies.append(self.protocol.read(stream))
        replies[: self.count] = map(self.protocol.translate, self.requests, replies)
        return replies


def start_all(daemon: Daemon, loads: Sequence[Load]) -> None:
    for load in loads:
        load.start(daemon)


def wait_for_bytes(loads: Sequence[Load], size: int) -> None:
    wait_until(
        lambda: (
            sum(len(load.received) for load in loads) >= size
            or all(load.has_ended() for load in loads)
        ),
        f"{size} bytes of replies",
    )


def run_all(daemon: Daemon, loads: Sequence[Load]) -> list[list[Reply]]:
    """Runs them at once, and gives each one's replies."""
    start_all(daemon, loads)
    replies = [load.replies() for load in loads]
    assert [len(each) for each in replies] == [load.count for load in loads], daemon.log()
    return replies


def ask(daemon: Daemon, requests: Iterable[Request], protocol: Protocol = RESP2) -> list[Reply]:
    return run_all(daemon, [Load(requests, protocol)])[0]
