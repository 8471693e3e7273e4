"""The trial of a mass expiry: what the sweep does to the latency of other requests."""

import math
import time
from dataclasses import dataclass
from itertools import accumulate

from comparison.loads import Commands, DibsBench, ValkeyBenchmark
from comparison.servers import PATIENCE_S, Dibs, Server
from comparison.setup import BenchError
from comparison.trials import Sample, audit

Histogram = list[tuple[float, int]]  # a bucket's upper bound in microseconds, and its count

CLAIMS = DibsBench("fresh", "binary", connections=4, depth=256)
INSTALMENT = 100_000  # reservations that share a ttl
SLOWEST_RESERVING = 100_000  # a second; it decides how far off the deadline is put
SETTLING_S = 5
BEFORE_S = 5
HEAD_START_S = 0.1  # so that the load is running when the first deadline comes


def p99_us(seconds: list[Histogram]) -> float:
    buckets = sorted(bucket for histogram in seconds for bucket in histogram)
    totals = list(accumulate(count for _, count in buckets))
    pairs = zip(buckets, totals, strict=True)
    return next(top for (top, _), total in pairs if 100 * total >= 99 * totals[-1])


def reserve_until(server: Server, count: int, deadline: float, seed: int) -> float:
    """Each instalment gets a shorter ttl. Returns the seconds over which the deadlines spread."""
    spread = 0.0
    instalments = math.ceil(count / INSTALMENT)
    for turn in range(instalments):
        start = time.monotonic()
        ttl_ms = round((deadline - start) * 1000)
        words = f"RESERVE default held-{turn}:__rand_int__ owner-__rand_int__ {ttl_ms}"
        ValkeyBenchmark(Commands(words, ""), 16, 64).run(server, count // instalments, seed)
        spread = max(spread, time.monotonic() - start)
    return spread


def sleep_until(moment: float) -> None:
    if moment < time.monotonic():
        raise BenchError("the reservations were not in place in time; is the machine idle?")
    time.sleep(max(moment - time.monotonic(), 0))


@dataclass(frozen=True)
class MassExpiry:
    size: float  # reservations for each of --names
    rate: int  # of the claims whose latency counts
    least: int = 2000  # reservations

    def claim_for_a_second(self, server: Server) -> Histogram:
        report = CLAIMS.report(server, "--count", self.rate, "--rate", self.rate)
        return [(top, count) for top, count in report["histogram_us"]]

    def claim_until_swept(self, server: Dibs) -> list[Histogram]:
        seconds = [self.claim_for_a_second(server)]
        while server.status()["reservations"] > 0:
            if len(seconds) > PATIENCE_S:
                raise BenchError(f"the sweep has not ended after {PATIENCE_S} s")
            seconds.append(self.claim_for_a_second(server))
        return seconds

    def run(self, server: Server, seed: int) -> Sample:
        assert isinstance(server, Dibs)
        count = max(round(server.setup.names * self.size), self.least)
        lead_s = BEFORE_S + 1  # a run takes a little over its second
        deadline = time.monotonic() + count / SLOWEST_RESERVING + SETTLING_S + lead_s
        spread = reserve_until(server, count, deadline, seed)
        reserved = server.status()["reservations"]
        server.settle()
        sleep_until(deadline - lead_s)
        before = [self.claim_for_a_second(server) for _ in range(BEFORE_S)]
        sleep_until(deadline - HEAD_START_S)
        during = self.claim_until_swept(server)

        expired = server.status()["expired"]
        sample = Sample(
            {
                "p99_us": p99_us(during),
                "p99_before_us": p99_us(before),
                "worst_p99_us": max(p99_us([second]) for second in during),
                "expired": expired,
                "sweep_s": len(during),
            }
        )
        if spread > 1:
            sample.faults.append(f"had its deadlines spread over {spread:.1f} s")
        if expired != reserved or reserved < 0.99 * count:  # a few random names repeat
            sample.faults.append(f"reserved {reserved:,} of {count:,}, and expired {expired:,}")
        audit(server, sample, len(before + during) * self.rate, 0)
        return sample
