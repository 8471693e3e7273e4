"""A real dibsd on a store of its own."""

import json
import os
import re
import resource
import signal
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from harness.client import Client
from harness.resp import RESP2
from harness.waiting import PATIENCE_S, wait_until
from harness.wire import Protocol, Reply, Word

SANITIZED = os.environ.get("DIBS_SANITIZED") == "1"
SANITIZER_REPORT = re.compile(r"Sanitizer|runtime error:")
READY = re.compile(r"^dibsd: ready on \S+:(\d+)\D", re.MULTILINE)

# For `memory`: the least that the daemon says it will take.
SMALLEST = "smallest"


def program(name: str) -> Path:
    folder = os.environ.get("DIBS_BIN_DIR")
    assert folder, "run the tests through ctest, or set DIBS_BIN_DIR to the build's bin folder"
    return Path(folder).resolve() / name


def run(*command: str | Path, **options: Any) -> subprocess.CompletedProcess[str]:
    """Runs a program to its end. The options are those of subprocess.run."""
    result = subprocess.run(
        command, capture_output=True, text=True, errors="replace", timeout=PATIENCE_S, **options
    )
    assert not SANITIZER_REPORT.search(result.stderr), result.stderr
    return result


def cpu_list(reactors: int) -> str:
    """Spreads reactors over two of the CPUs that the tests may use: "0,0,1,1" for four."""
    cpus = sorted(os.sched_getaffinity(0))[:2]
    return ",".join(str(cpus[i * len(cpus) // reactors]) for i in range(reactors))


class Daemon:
    """`reactors`, `memory` and `options` hold for every start, and may change between starts."""

    def __init__(self, folder: Path, reactors: int | None = 2, memory: str | None = None) -> None:
        self.data = folder / "data"
        self.log_path = folder / "dibsd.log"
        self.dibsd = program("dibsd")
        self.reactors = reactors  # None, as for memory, leaves it to the daemon
        self.memory = memory
        self.options: dict[str, Any] = {}  # for subprocess: env, user, preexec_fn
        self.port = 0
        self.process: subprocess.Popen[bytes] | None = None
        self.clients: list[Client] = []

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    @property
    def pid(self) -> int:
        assert self.process, "the daemon is not running"
        return self.process.pid

    def run(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return run(self.dibsd, *arguments, **self.options)

    def limit(self, kind: int, soft: int, hard: int) -> None:
        """Sets a resource limit for later starts."""
        self.options["preexec_fn"] = lambda: resource.setrlimit(kind, (soft, hard))

    def init(self, *flags: str) -> None:
        result = self.run("init", "--data", self.data, *flags)
        assert result.returncode == 0, result.stderr

    def budget(self) -> str | None:
        return least_memory(self.reactors) if self.memory == SMALLEST else self.memory

    def launch(self, *flags: str) -> None:
        """Starts the daemon, and does not wait for it. The flags override the usual ones."""
        budget = self.budget()
        command = [
            *(str(self.dibsd), "serve", "--data", str(self.data), "--listen", "127.0.0.1:0"),
            *("--http", "off"),
            *(("--cpus", cpu_list(self.reactors)) if self.reactors else ()),
            *(("--memory", budget) if budget else ()),
            *flags,
        ]
        self.spawn(*command)

    def spawn(self, *command: str | Path) -> None:
        """Starts a whole command line that is, or turns into, the daemon."""
        assert self.process is None, "the daemon is running already"
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **self.options
            )

    def refusal(self, *flags: str) -> str:
        """The one line with which a start fails."""
        self.launch(*flags)
        wait_until(lambda: self.has_exited() or READY.search(self.log()), "the start to fail")
        assert self.has_exited(), "the daemon serves"
        self.end(signal.SIGKILL, 1)
        [line] = self.log().splitlines()
        return line

    def has_exited(self) -> bool:
        assert self.process, "the daemon was not started"
        return self.process.poll() is not None

    def start(self, port: int = 0) -> None:
        self.launch("--listen", f"127.0.0.1:{port}")
        self.wait_until_ready()

    def wait_until_ready(self) -> None:
        self.port = int(wait_until(self.ready_line, "the daemon to serve")[1])

    def ready_line(self) -> re.Match[str] | None:
        assert not self.has_exited(), f"the daemon did not start:\n{self.log()}"
        return READY.search(self.log())

    def stop(self) -> None:
        self.end(signal.SIGTERM, 0)

    def kill(self) -> None:
        self.end(signal.SIGKILL, -signal.SIGKILL)

    def restart(self) -> None:
        """Kills the daemon, and starts it again on the same port."""
        self.kill()
        self.start(self.port)

    def end(self, how: signal.Signals, expected_exit: int) -> None:
        process, self.process = self.process, None
        assert process, "the daemon is not running"
        process.send_signal(how)
        try:
            process.wait(PATIENCE_S)
        finally:
            process.kill()
        log = self.log()
        assert process.returncode == expected_exit, f"exit {process.returncode}:\n{log}"
        assert not SANITIZER_REPORT.search(log), log

    def close(self) -> None:
        for client in self.clients:
            client.close()
        if self.process:
            self.stop()

    def log(self) -> str:
        """What it has printed since its last start."""
        return self.log_path.read_text(errors="replace")

    def connect(self, protocol: Protocol = RESP2, *, greet: bool = True) -> Client:
        self.clients.append(Client(self.port, protocol, greet=greet))
        return self.clients[-1]

    def call(self, *words: Word) -> Reply:
        """One request, on a connection of its own."""
        with Client(self.port, RESP2) as client:
            return client.call(*words)

    def status(self) -> Any:
        return json.loads(self.call("STATUS"))

    def wait_for_status(self, **expected: int) -> Any:
        """For counts that follow the sweep or a saga. Returns the STATUS that has them."""
        seen: dict[str, Any] = {}

        def has_them() -> bool:
            seen.update(self.status())
            return expected.items() <= seen.items()

        try:
            wait_until(has_them, f"a status with {expected}")
        except AssertionError as error:
            error.add_note(f"the last was {seen}")
            raise
        return seen

    def wait_for_sagas(self) -> Any:
        return self.wait_for_status(unfinished_sagas=0, holds=0)

    def assert_within_budget(self) -> None:
        """P8. The sanitizers' own bookkeeping is many times any budget, so not under them."""
        peak_kib = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[0]
        budget = self.budget() or "1024M"
        peak = int(peak_kib) / 1024
        assert SANITIZED or peak <= int(budget.removesuffix("M")), f"{peak:.1f}M of {budget}"

    def open_files(self) -> int:
        return len(list(Path(f"/proc/{self.pid}/fd").iterdir()))

    def counters(self, name: str) -> list[int]:
        """One of STATUS's counters, for each shard."""
        return [shard[name] for shard in self.status()["shards"]]


@cache
def least_memory(reactors: int | None, *flags: str) -> str:
    """What the daemon asks for, with a shard for each reactor."""
    with tempfile.TemporaryDirectory(prefix="dibs-test-") as folder:
        daemon = Daemon(Path(folder), reactors, "1M")
        daemon.init()
        return str(re.findall(r"at least (\d+M)", daemon.refusal(*flags))[0])
