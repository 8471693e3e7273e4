"""Loads, and the two generators that put them on a server."""

import itertools
import json
import math
import re
import shlex
import subprocess
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import Any, Protocol

from comparison.scripts import Script
from comparison.servers import DIBS, HOST, Server
from comparison.setup import BenchError

KEY_SPACE = 2_000_000_000
RANDOM_RANGE = 2**31  # of random(3), which valkey-benchmark takes modulo the key space


@dataclass(frozen=True)
class Run:
    """What a generator saw."""

    progress: list[tuple[float, int]]  # seconds and replies so far, from (0, 0) to the end
    median_us: float
    p99_us: float
    longest_us: float = 0

    @property
    def seconds(self) -> float:
        return self.progress[-1][0]

    @property
    def requests(self) -> int:
        return self.progress[-1][1]

    def replies_by(self, moment: float) -> float:
        after = bisect_left(self.progress, (moment, 0), 1, len(self.progress) - 1)
        (start, first), (end, last) = self.progress[after - 1], self.progress[after]
        return first + (last - first) * (moment - start) / (end - start)

    def rate(self, start: float, end: float) -> float:
        return (self.replies_by(end) - self.replies_by(start)) / (end - start)

    def second_starts(self) -> list[float]:
        """The readings that a whole second follows."""
        return [moment for moment, _ in self.progress if moment + 1 <= self.seconds]


class Load(Protocol):
    def run(self, server: Server, requests: int, seed: int) -> Run: ...

    def names_made(self, server: Server, requests: int) -> tuple[float, float]:
        """How many names that many requests leave in an empty store, and give or take how many."""


def generate(server: Server, program: str, *arguments: object) -> str:
    command = server.setup.pinned(server.load_cpus, program, *arguments)
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    server.check_alive()
    if result.returncode != 0:
        raise BenchError(f"{program} failed on {server.name}: {result.stderr.strip()}")
    return result.stdout


def distinct_draws(draws: int) -> float:
    """The expected number of distinct values of __rand_int__. The low ones are twice as likely."""
    low = RANDOM_RANGE - KEY_SPACE
    chance = -math.expm1(-draws / RANDOM_RANGE)
    return (KEY_SPACE - low) * chance + low * chance * (2 - chance)


@dataclass(frozen=True)
class Commands:
    """One request in each server's own words, as valkey-benchmark takes them."""

    dibs: str
    peer: str
    names_each: int = 1  # the random names that it claims
    peer_counters: int = 0  # keys that the peer makes besides
    peer_scripts: tuple[Script, ...] = ()


@dataclass(frozen=True)
class ValkeyBenchmark:
    commands: Commands
    connections: int
    depth: int

    def run(self, server: Server, requests: int, seed: int) -> Run:
        words = shlex.split(self.commands.dibs if server.name == DIBS else self.commands.peer)
        for script in () if server.name == DIBS else self.commands.peer_scripts:
            server.call("SCRIPT", "LOAD", script.source)
        steps = words.count(";") + 1  # it counts each command of a sequence
        whole_pipelines = math.ceil(requests / self.depth) * self.depth  # it sends no part of one
        output = generate(
            server,
            "valkey-benchmark",
            *("-h", HOST, "-p", server.port, "-c", self.connections, "-P", self.depth),
            *(("--tls", "--cacert", server.certificate) if server.certificate else ()),
            *("-n", whole_pipelines * steps, "-r", KEY_SPACE, "--seed", seed, "--"),
            *words,
        )
        run = parse_valkey_benchmark(output)
        return replace(run, progress=[(moment, count // steps) for moment, count in run.progress])

    def names_made(self, server: Server, requests: int) -> tuple[float, float]:
        each, distinct = self.commands.names_each, distinct_draws(requests)
        counters = 0 if server.name == DIBS else self.commands.peer_counters
        # Repeats are a Poisson count: six deviations, and a few for when it is near zero.
        return each * distinct + counters, each * (6 * math.sqrt(requests - distinct) + 3)


def parse_valkey_benchmark(output: str) -> Run:
    """It prints no times but to 10 ms, so they are taken from counts and rates.

    Without --threads or --duration it stops at the last reply, not at its next 250 ms tick. Its
    clock reads in milliseconds, and its latencies are rounded up to 8 us.
    """
    summary = re.search(
        r"(\d+) requests completed.*throughput summary: ([\d.]+) .*p99 +max\s+(.+)", output, re.S
    )
    if not summary:
        raise BenchError(
            "valkey-benchmark gave no rate; it must be version 9.1, and --names larger"
        )
    ticks = re.findall(r"\(overall: ([\d.]+)\) avg_msec=\S+ \S+ \S+ (\d+) requests", output)
    progress = [(0.0, 0)]
    for rate, count in itertools.chain(ticks, [(summary[2], summary[1])]):
        if float(rate) > 0 and int(count) / float(rate) > progress[-1][0]:
            progress.append((int(count) / float(rate), int(count)))
    progress[-1] = (progress[-1][0], int(summary[1]))  # a tick may fall in the last millisecond
    _mean, _least, p50, _p95, p99, most = map(float, summary[3].split())
    return Run(progress, p50 * 1000, p99 * 1000, most * 1000)


@dataclass(frozen=True)
class DibsBench:
    """Its names never repeat, and it checks every answer."""

    workload: str
    protocol: str  # towards dibs
    connections: int
    depth: int
    batch: int = 1

    def report(self, server: Server, *flags: object) -> Any:
        output = generate(
            server,
            "dibs-bench",
            *(self.workload, "--server", f"{HOST}:{server.port}", "--json"),
            *("--protocol", self.protocol if server.name == DIBS else "redis"),
            *("--connections", self.connections, "--depth", self.depth),
            *("--batch", self.batch, "--namespace", "default", *flags),
        )
        return json.loads(output)

    def run(self, server: Server, requests: int, seed: int) -> Run:
        return self.run_with(server, "--count", requests)

    def run_with(self, server: Server, *flags: object) -> Run:
        report = self.report(server, *flags)
        totals = itertools.accumulate(report["per_second"], initial=0)
        progress = [(float(second), total) for second, total in enumerate(totals)]
        latency = report["latency_us"]
        end = (report["seconds"], report["requests"])
        return Run([*progress, end], latency["p50"], latency["p99"], latency["max"])

    def names_made(self, server: Server, requests: int) -> tuple[float, float]:
        return (requests if self.workload == "fresh" else 0), 0
