"""Two shards of dibs, or two nodes of Valkey, a CPU each, and the names that move between them.

Each side keeps a quarter of the hashes or slots. The half in the middle starts on side 0.
"""

import re
import time
from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from comparison.loads import KEY_SPACE, DibsBench, Run, generate, parse_valkey_benchmark
from comparison.servers import DIBS, HOST, PATIENCE_S, Dibs, Peer, Server, free_port, running
from comparison.setup import BenchError, Setup
from comparison.trials import Sample, audit

CONNECTIONS, DEPTH = 16, 64
WATCH_S = 0.02
SLOTS = 16384
MOVING_SLOTS = range(SLOTS // 4, 3 * SLOTS // 4)
FINDINGS = ("duplicates", "misplaced", "damaged", "miscounted", "gaps", "overlaps", "partial")

T = TypeVar("T")


def watch(look: Callable[[], T | None], what: str) -> T:
    deadline = time.monotonic() + PATIENCE_S
    while not (seen := look()):
        if time.monotonic() > deadline:
            raise BenchError(f"gave up waiting for {what} after {PATIENCE_S} s")
        time.sleep(WATCH_S)
    return seen


def hash_at(share: float) -> str:
    return f"{int(share * 2**64):016x}"


@dataclass(frozen=True)
class Move:
    names: int
    seconds: float  # until the server calls it done
    handed_s: float  # until the target serves
    pause_us: float | None  # if the server tells


class Pair(Server):
    @abstractmethod
    def lay_out(self) -> None: ...

    @abstractmethod
    def claim_for_a_second(self, seed: int) -> Run: ...

    @abstractmethod
    def move(self, to: int) -> Move: ...

    @abstractmethod
    def errors(self) -> int:
        """The requests so far that were answered with one."""

    @abstractmethod
    def check(self, sample: Sample, runs: list[Run]) -> None:
        """Whether it holds the names that those runs claimed."""


class TwoShards(Dibs, Pair):
    def __init__(self, name: str, setup: Setup, folder: Path, port: int) -> None:
        super().__init__(name, setup, folder, port)
        self.cpus = self.load_cpus = [setup.server_cpu, setup.load_cpu]

    def wait_for(self, job: Any, is_enough: Callable[[Any], bool] = lambda _: False) -> Any:
        def look() -> Any:
            now = self.report("JOBS", job["job"])
            if now["state"] in ("failed", "cancelled"):
                raise BenchError(f"dibs's {now['kind']} has {now['state']}: {now['message']}")
            return (now["state"] == "done" or is_enough(now)) and now

        return watch(look, f"dibs's {job['kind']}")

    def give_first_shard(self, share: float) -> None:
        """Over a half."""
        self.call("BALANCER", "off")
        for job in [("SPLIT", hash_at(share)), ("MOVE", hash_at(0.5), 0), ("MERGE", hash_at(0))]:
            self.wait_for(self.report(*job))

    def lay_out(self) -> None:
        self.give_first_shard(0.75)
        self.wait_for(self.report("SPLIT", hash_at(0.25)))

    def claim_for_a_second(self, seed: int) -> Run:
        # A new tenant's names cannot be those of an earlier second.
        load = DibsBench("fresh", "resp", CONNECTIONS, DEPTH)
        return load.run_with(self, "--duration", 1, "--namespace", f"default/{seed}")

    def move(self, to: int) -> Move:
        start = time.monotonic()
        job = self.report("MOVE", hash_at(0.25), to)
        served = ("given", "auditing", "cleaning")
        self.wait_for(job, lambda now: (now["move"] or {}).get("phase") in served)
        handed_s = time.monotonic() - start
        move = self.wait_for(job)["move"]
        return Move(move["records"], time.monotonic() - start, handed_s, move["pause_us"])

    def errors(self) -> int:
        return 0  # dibs-bench fails at the first

    def check(self, sample: Sample, runs: list[Run]) -> None:
        granted = sum(run.requests for run in runs)
        audit(self, sample, granted, 0)
        verdict = self.wait_for(self.report("AUDIT"))["audit"]
        if verdict["names"] != granted or any(verdict[kind] for kind in FINDINGS):
            sample.faults.append(f"granted {granted:,} names, and its audit says {verdict}")


class Node(Peer):
    def __init__(self, cpu: int, bus_port: int, name: str, setup: Setup, folder: Path, port: int):
        super().__init__(name, setup, folder, port)
        self.cpus = [cpu]
        self.bus_port = bus_port

    def command(self) -> list[str]:
        return [
            *super().command(),
            "--cluster-enabled",
            "yes",
            "--cluster-port",
            str(self.bus_port),
        ]

    def wait_until_ready(self) -> None:
        self.insist(partial(self.call, "PING"))

    def is_joined(self) -> bool:
        return "cluster_state:ok" in self.call("CLUSTER", "INFO")

    def count_errors(self) -> int:
        return sum(map(int, re.findall(r"count=(\d+)", self.call("INFO", "errorstats"))))

    def names_in(self, slots: range) -> int:
        return sum(map(int, self.pipeline([("CLUSTER", "COUNTKEYSINSLOT", n) for n in slots])))

    def has_migrated(self) -> bool:
        """The latest comes first."""
        fields = self.call("CLUSTER", "GETSLOTMIGRATIONS")[0]
        migration = dict(zip(fields[::2], fields[1::2], strict=True))
        if migration["state"] in ("failed", "cancelled"):
            raise BenchError(f"{self.name}'s migration has failed: {migration['message']}")
        return bool(migration["state"] == "success")


class TwoNodes(Node, Pair):
    """Is node 0, and speaks for both."""

    partner: Node

    @property
    def nodes(self) -> list[Node]:
        return [self, self.partner]

    def lay_out(self) -> None:
        self.load_cpus = self.cpus + self.partner.cpus
        self.call("CLUSTER", "ADDSLOTSRANGE", 0, MOVING_SLOTS[-1])
        self.partner.call("CLUSTER", "ADDSLOTSRANGE", MOVING_SLOTS.stop, SLOTS - 1)
        self.call("CLUSTER", "MEET", HOST, self.partner.port, self.partner.bus_port)
        watch(lambda: all(node.is_joined() for node in self.nodes), "the nodes to join")

    def claim_for_a_second(self, seed: int) -> Run:
        output = generate(
            self,
            "valkey-benchmark",
            *("-h", HOST, "-p", self.port, "--cluster", "-c", CONNECTIONS, "-P", DEPTH),
            *("--duration", 1, "-r", KEY_SPACE, "--seed", seed, "--"),
            *("SET", f"{seed}:user:{{tag}}:__rand_int__", "owner-__rand_int__", "NX"),
        )
        return parse_valkey_benchmark(output)

    def move(self, to: int) -> Move:
        source, target = self.nodes[1 - to], self.nodes[to]
        slots = ("SLOTSRANGE", MOVING_SLOTS[0], MOVING_SLOTS[-1])
        start = time.monotonic()
        source.call("CLUSTER", "MIGRATESLOTS", *slots, "NODE", target.call("CLUSTER", "MYID"))
        watch(source.has_migrated, "the migration")
        seconds = time.monotonic() - start
        return Move(target.names_in(MOVING_SLOTS), seconds, seconds, None)

    def errors(self) -> int:
        return sum(node.count_errors() for node in self.nodes)

    def count_names(self) -> int:
        return Node.count_names(self) + self.partner.count_names()

    def check(self, sample: Sample, runs: list[Run]) -> None:
        """valkey-benchmark leaves with requests in flight, and resends none that is redirected."""
        self.partner.settle()
        self.partner.note_memory()
        granted = sum(run.requests for run in runs) - self.errors()
        audit(self, sample, granted, 2 * len(runs) * CONNECTIONS * DEPTH)
        sample.figures["peak_mib"] += self.partner.peak_bytes / 2**20


@contextmanager
def two_nodes(name: str, setup: Setup) -> Iterator[TwoNodes]:
    with (
        free_port() as bus_port,
        free_port() as partners_bus_port,
        running(partial(TwoNodes, setup.server_cpu, bus_port), name, setup) as pair,
        running(partial(Node, setup.load_cpu, partners_bus_port), name, setup) as pair.partner,
    ):
        yield pair


def serving_pair(name: str, setup: Setup) -> AbstractContextManager[Server]:
    return running(TwoShards, name, setup) if name == DIBS else two_nodes(name, setup)
