"""Trials: what is done to one fresh server, and which figures come of it."""

import math
import resource
import subprocess
import time
from dataclasses import dataclass, field
from typing import Protocol

from comparison.loads import Load, Run
from comparison.servers import HOST, Server

FULL_SPEED_SHARE = 0.8  # of the same server's mean rate before the kill
RECOVERY_ROUND_S = 3
RECOVERY_ROUNDS = 10
WITNESS = "witness"


@dataclass
class Sample:
    figures: dict[str, float] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)  # what makes the figures void


class Trial(Protocol):
    def run(self, server: Server, seed: int) -> Sample: ...


def generator_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def audit(server: Server, sample: Sample, expected: float, leeway: float) -> None:
    """Waits for the work that was put off, then checks the names, the memory and the pinning."""
    cpu_before = server.cpu_seconds()
    strays = server.stray_threads()
    server.settle()
    sample.figures["cpu_after_s"] = server.cpu_seconds() - cpu_before
    sample.figures["names"] = names = server.count_names()
    if abs(names - expected) > leeway:
        sample.faults.append(f"holds {names:,} names, not {expected:,.0f} ± {leeway:,.0f}")
    server.note_memory()
    sample.figures["peak_mib"] = server.peak_bytes / 2**20
    if limit := server.memory_limit():
        sample.figures["limit_mib"] = limit / 2**20
        if server.peak_bytes > limit:
            sample.faults.append(
                f"had {server.peak_bytes / 2**20:,.0f} MiB resident, over --memory"
            )
    if strays:
        sample.faults.append(f"has threads that may leave its CPU: {', '.join(sorted(strays))}")


@dataclass(frozen=True)
class Steady:
    """One load on an empty store."""

    load: Load
    size: float = 1  # requests for each of --names
    least: int = 2000  # requests
    units: int = 1  # what a request counts for in a rate
    # A worker may borrow 250 ms of IDs from the future, which would flatter its first second.
    skips_first_second: bool = False

    def run(self, server: Server, seed: int) -> Sample:
        requests = max(round(server.setup.names * self.size), self.least)
        server_cpu, generator_cpu = server.cpu_seconds(), generator_cpu_seconds()
        run = self.load.run(server, requests, seed)
        is_long = run.seconds >= 2
        start = 1 if self.skips_first_second and is_long else 0
        figures = {
            "rate": run.rate(start, run.seconds) * self.units,
            "median_us": run.median_us,
            "p99_us": run.p99_us,
            "cpu_ns": (server.cpu_seconds() - server_cpu) * 1e9 / (run.requests * self.units),
            "generator_busy": (generator_cpu_seconds() - generator_cpu) / run.seconds,
        }
        if is_long:
            starts = [*run.second_starts(), run.seconds - 1]
            figures["slowest"] = min(run.rate(at, at + 1) for at in starts) * self.units
        sample = Sample(figures)
        audit(server, sample, *self.load.names_made(server, run.requests))
        return sample


@dataclass(frozen=True)
class OverTls:
    """Starts dibs again with a certificate, for a trial whose load then uses TLS."""

    trial: Trial

    def run(self, server: Server, seed: int) -> Sample:
        server.certificate = pem = server.folder / "tls.pem"
        request = f"openssl req -x509 -newkey rsa:2048 -nodes -subj /CN={HOST}".split()
        subprocess.run([*request, "-keyout", pem, "-out", pem], capture_output=True, check=True)
        server.kill()
        server.launch()
        server.first_answer("nobody")
        return self.trial.run(server, seed)


def reaches(run: Run, rate: float) -> float | None:
    """The first reading from which both the next quarter of a second and the next second do."""
    for start in run.second_starts():
        if min(run.rate(start, start + 0.25), run.rate(start, start + 1)) >= rate:
            return start
    return None


@dataclass(frozen=True)
class Restart:
    """Loads --names, kills the server at once, and times its return from the new process's start.

    The first right answer is the owners of two names, claimed before and after all the others.
    The load then resumes with new names, until it reaches FULL_SPEED_SHARE of its earlier rate.
    """

    load: Load

    def run(self, server: Server, seed: int) -> Sample:
        sample = Sample()
        server.claim("oldest", WITNESS)
        before = self.load.run(server, server.setup.names, seed)
        server.claim("newest", WITNESS)
        names = server.count_names()
        server.kill()

        start = time.monotonic()
        server.launch()
        owners = {server.first_answer(name) for name in ("oldest", "newest")}
        sample.figures["first_answer_s"] = time.monotonic() - start
        if owners != {WITNESS} or server.count_names() != names:
            sample.faults.append(f"came back without the {names:,} names that it had")
        rate = before.requests / before.seconds
        full_speed, requests = self.recover(server, rate, seed)
        sample.figures["full_speed_s"] = full_speed - start

        expected, leeway = self.load.names_made(server, before.requests + requests)
        audit(server, sample, expected + 2, leeway)
        return sample

    def recover(self, server: Server, rate: float, seed: int) -> tuple[float, int]:
        """When it was at full speed (infinity for never), and how many requests were sent."""
        requests = 0
        for turn in range(1, RECOVERY_ROUNDS + 1):
            run = self.load.run(server, round(rate * RECOVERY_ROUND_S), seed + turn)
            requests += run.requests
            reached = reaches(run, rate * FULL_SPEED_SHARE)
            if reached is not None:
                return time.monotonic() - run.seconds + reached, requests
        return math.inf, requests
