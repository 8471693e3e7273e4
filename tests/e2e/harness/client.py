"""One blocking connection, in either protocol. It never retries or reconnects."""

import socket
from collections.abc import Iterable
from typing import Self

from harness.waiting import PATIENCE_S
from harness.wire import Error, Protocol, Reply, Request, Word


class Client:
    def __init__(self, to: int | socket.socket, protocol: Protocol, *, greet: bool = True) -> None:
        """`to` is a port, or a socket that is connected."""
        self.protocol = protocol
        if isinstance(to, int):
            to = socket.create_connection(("127.0.0.1", to), timeout=PATIENCE_S)
            to.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = to
        self.stream = self.socket.makefile("rb")
        if greet and protocol.greeting:
            self.send(protocol.greeting)
            answer = self.read()
            assert not isinstance(answer, Error), answer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.stream.close()
        self.socket.close()

    def send(self, data: bytes) -> None:
        self.socket.sendall(data)

    def read(self) -> Reply:
        return self.protocol.read(self.stream)

    def call(self, *words: Word) -> Reply:
        return self.pipeline([words])[0]

    def pipeline(self, requests: Iterable[Request]) -> list[Reply]:
        """Sends all before it reads any, so they must fit in the socket's buffers."""
        requests = list(requests)
        self.send(b"".join(self.protocol.encode(*words) for words in requests))
        return [self.protocol.translate(words, self.read()) for words in requests]

    def is_closed_by_daemon(self) -> bool:
        """Waits for the next byte. True if the connection ends instead."""
        try:
            return self.stream.read(1) == b""
        except ConnectionResetError:
            return True
