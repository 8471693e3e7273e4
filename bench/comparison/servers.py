"""The servers under test: started, asked, watched through /proc, and killed."""

import json
import os
import re
import socket
import subprocess
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, TypeVar

from comparison.setup import BenchError, Setup, cpu_list

HOST = "127.0.0.1"
DIBS = "dibs"
PEERS = ("redis", "valkey")
PATIENCE_S = 600
POLL_S = 0.002
QUIET_S = 2.0  # a server has settled once it has been nearly idle for this long
QUIET_SHARE = 0.015

T = TypeVar("T")


class NotServingError(BenchError):
    """The server gave no answer, or an error."""


def encode(request: Iterable[object]) -> str:
    words = list(map(str, request))
    return f"*{len(words)}\r\n" + "".join(f"${len(w.encode())}\r\n{w}\r\n" for w in words)


class Server(ABC):
    def __init__(self, name: str, setup: Setup, folder: Path, port: int) -> None:
        self.name = name
        self.setup = setup
        self.folder = folder
        self.port = port
        self.cpus = [setup.server_cpu]
        self.load_cpus = [setup.load_cpu]
        self.process: subprocess.Popen[bytes] | None = None
        self.certificate: Path | None = None  # with its key; loads use TLS if there is one
        self.peak_bytes = 0  # resident, over all of its starts

    @abstractmethod
    def command(self) -> list[str]: ...

    @abstractmethod
    def claim(self, name: str, owner: str) -> None: ...

    @abstractmethod
    def owner(self, name: str) -> str | None: ...

    @abstractmethod
    def count_names(self) -> int: ...

    def memory_limit(self) -> int | None:
        return None

    @property
    def pid(self) -> int:
        assert self.process
        return self.process.pid

    def launch(self) -> None:
        with (self.folder / "log").open("wb") as log:
            self.process = subprocess.Popen(
                self.command(), stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )

    def kill(self) -> None:
        if self.process:
            if self.process.poll() is None:
                self.note_memory()
            self.process.kill()
            self.process.wait()

    def check_alive(self) -> None:
        assert self.process
        if self.process.poll() is not None:
            log = (self.folder / "log").read_text(errors="replace")
            raise BenchError(f"{self.name} exited with {self.process.returncode}:\n{log[-2000:]}")

    def call(self, *words: object) -> Any:
        return self.pipeline([words])[0]

    def pipeline(self, requests: Sequence[Iterable[object]]) -> list[Any]:
        """Over RESP2. All are sent before any reply is read."""
        try:
            with (
                socket.create_connection((HOST, self.port), PATIENCE_S) as link,
                link.makefile("rb") as replies,
            ):
                link.sendall("".join(map(encode, requests)).encode())
                return [self.read(replies) for _ in requests]
        except OSError as error:
            raise NotServingError(f"{self.name} did not answer: {error}") from error

    def read(self, replies: IO[bytes]) -> Any:
        line = replies.readline().decode().rstrip()
        if line.startswith("$"):
            return None if line == "$-1" else replies.read(int(line[1:]) + 2)[:-2].decode()
        if line.startswith("*"):
            return [self.read(replies) for _ in range(int(line[1:]))]
        if not line.startswith(("+", ":")):
            raise NotServingError(f"{self.name} answered with {line!r}")
        return line[1:]

    def first_answer(self, name: str) -> str | None:
        """Asks for a name's owner until the reply is not an error."""
        return self.insist(lambda: self.owner(name))

    def wait_until_ready(self) -> None:
        self.first_answer("nobody")

    def insist(self, ask: Callable[[], T]) -> T:
        deadline = time.monotonic() + PATIENCE_S
        while True:
            self.check_alive()
            try:
                return ask()
            except NotServingError:
                if time.monotonic() > deadline:
                    raise
            time.sleep(POLL_S)

    def cpu_seconds(self) -> float:
        """User and system time, of all its threads and ended children."""
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def settle(self) -> None:
        """Waits until the work that it has put off is done."""
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline:
            before = self.cpu_seconds()
            time.sleep(QUIET_S)
            self.check_alive()
            if self.cpu_seconds() - before <= QUIET_S * QUIET_SHARE:
                return
        raise BenchError(f"{self.name} is still busy {PATIENCE_S} s after the load")

    def note_memory(self) -> None:
        for line in Path(f"/proc/{self.pid}/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                self.peak_bytes = max(self.peak_bytes, int(line.split()[1]) * 1024)

    def stray_threads(self) -> set[str]:
        """Those that may run off its CPU, as io_uring's workers do unless they are told."""
        strays = set()
        for task in Path(f"/proc/{self.pid}/task").iterdir():
            with suppress(ProcessLookupError, FileNotFoundError):  # the thread has ended
                if not os.sched_getaffinity(int(task.name)) <= set(self.cpus):
                    strays.add((task / "comm").read_text().strip())
        return strays


class Dibs(Server):
    def __init__(self, name: str, setup: Setup, folder: Path, port: int) -> None:
        super().__init__(name, setup, folder, port)
        self.data = folder / "data"
        init = setup.pinned(self.cpus, "dibsd", "init", "--data", self.data)
        result = subprocess.run(init, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise BenchError(result.stderr.strip())

    def command(self) -> list[str]:
        cpus, memory = self.cpus, self.setup.memory
        return self.setup.pinned(
            *(cpus, "dibsd", "serve", "--data", self.data, "--listen", f"{HOST}:{self.port}"),
            *("--http", "off"),
            *("--cpus", cpu_list(cpus)),
            *(("--memory", memory) if memory else ()),
            *(("--tls-cert", pem, "--tls-key", pem) if (pem := self.certificate) else ()),
        )

    def claim(self, name: str, owner: str) -> None:
        self.call("CLAIM", "default", name, owner)

    def owner(self, name: str) -> str | None:
        owner: str | None = self.call("OWNER", "default", name)
        return owner

    def report(self, *words: object) -> Any:
        return json.loads(self.call(*words))

    def status(self) -> Any:
        return self.report("STATUS")

    def count_names(self) -> int:
        return int(self.status()["names"])

    def memory_limit(self) -> int | None:
        return int(self.status()["memory"])


class Peer(Server):
    """Redis or Valkey, as durable as dibs, and spared rewrites and snapshots."""

    def command(self) -> list[str]:
        return self.setup.pinned(
            self.cpus,
            program_of(self.name),
            *("--bind", HOST, "--port", self.port, "--dir", self.folder),
            *("--appendonly", "yes", "--appendfsync", "always"),
            *("--auto-aof-rewrite-percentage", 0, "--save", ""),
        )

    def claim(self, name: str, owner: str) -> None:
        self.call("SET", name, owner, "NX")

    def owner(self, name: str) -> str | None:
        owner: str | None = self.call("GET", name)
        return owner

    def count_names(self) -> int:
        """A key that can expire is a reservation."""
        counts = re.search(r"keys=(\d+),expires=(\d+)", str(self.call("INFO", "keyspace")))
        return int(counts[1]) - int(counts[2]) if counts else 0


def program_of(server: str) -> str:
    return "dibsd" if server == DIBS else f"{server}-server"


@contextmanager
def free_port() -> Iterator[int]:
    """Bound but not listening: a server can share the port, and nobody else is given it."""
    with socket.socket() as reservation:
        reservation.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reservation.bind((HOST, 0))
        yield reservation.getsockname()[1]


S = TypeVar("S", bound=Server)


@contextmanager
def running(kind: Callable[[str, Setup, Path, int], S], name: str, setup: Setup) -> Iterator[S]:
    """A server on an empty store, which is deleted afterwards."""
    with (
        tempfile.TemporaryDirectory(prefix="compare-", dir=setup.data) as folder,
        free_port() as port,
    ):
        server = kind(name, setup, Path(folder), port)
        try:
            server.launch()
            server.wait_until_ready()
            yield server
        finally:
            server.kill()


def serving(name: str, setup: Setup) -> AbstractContextManager[Server]:
    return running(Dibs if name == DIBS else Peer, name, setup)
