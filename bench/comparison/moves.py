"""The trials that move names under load: by an operator's word, and by the balancer's."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from threading import Event

from comparison.loads import Run
from comparison.pairs import Pair, TwoShards, watch
from comparison.servers import Server
from comparison.trials import Sample

BEFORE_RUNS = 5
EVEN_SHARE = 0.6  # of the requests, on the busier of two shards
BALANCING_PATIENCE_S = 120
# The balancer acts after three hot seconds, so in this time it would show a second thought.
AFTERMATH_S = 5


def mean_rate(runs: list[Run]) -> float:
    return sum(run.requests for run in runs) / sum(run.seconds for run in runs)


class Claims:
    """Fresh claims at full speed, in runs of one second."""

    def __init__(self, pair: Pair, seed: int) -> None:
        self.pair = pair
        self.seed = seed
        self.runs: list[Run] = []

    def add_run(self) -> None:
        self.runs.append(self.pair.claim_for_a_second(self.seed + len(self.runs)))

    def fill(self) -> None:
        while sum(run.requests for run in self.runs) < self.pair.setup.names:
            self.add_run()

    @contextmanager
    def meanwhile(self) -> Iterator[None]:
        enough = Event()

        def keep_claiming() -> None:
            self.add_run()
            while not enough.is_set():
                self.add_run()

        with ThreadPoolExecutor(1) as thread:
            claiming = thread.submit(keep_claiming)
            try:
                yield
            finally:
                enough.set()
            claiming.result()


class ThereAndBack:
    """Claims --names, and then moves half of them to the other side and back, claiming on."""

    def run(self, server: Server, seed: int) -> Sample:
        assert isinstance(server, Pair)
        server.lay_out()
        claims = Claims(server, seed)
        claims.fill()
        filled = len(claims.runs)
        with claims.meanwhile():
            moves = [server.move(to) for to in (1, 0)]
        before, during = claims.runs[:filled][-BEFORE_RUNS:], claims.runs[filled:]
        names = sum(move.names for move in moves)
        sample = Sample(
            {
                "rate": mean_rate(during[:-1] or during),  # the last outlasts the moves
                "rate_before": mean_rate(before),
                "slowest": min(mean_rate([run]) for run in during),
                "moved_rate": names / sum(move.seconds for move in moves),
                "handed_rate": names / sum(move.handed_s for move in moves),
                "range_names": names / len(moves),
                "longest_us": max(run.longest_us for run in during),
                "longest_before_us": max(run.longest_us for run in before),
                "errors": server.errors(),
            }
        )
        if pauses := [move.pause_us for move in moves if move.pause_us is not None]:
            sample.figures["pause_us"] = max(pauses)
        server.check(sample, claims.runs)
        return sample


def busiest_share(server: TwoShards) -> float:
    """Of the last whole second's requests. A second without any shows nothing even."""
    requests: list[int] = [shard["requests"] for shard in server.report("TOP")["shards"]]
    return max(requests) / sum(requests) if any(requests) else 1


@dataclass(frozen=True)
class Skew:
    """Claims --names with most hashes on one shard, and then switches the balancer on."""

    share: float

    def run(self, server: Server, seed: int) -> Sample:
        assert isinstance(server, TwoShards)
        server.give_first_shard(self.share)
        claims = Claims(server, seed)
        claims.fill()
        sample = Sample()
        with claims.meanwhile():
            sample.figures["share_before"] = busiest_share(server)
            sample.figures["even_s"] = self.time_balancer(server)
            time.sleep(AFTERMATH_S)
            sample.figures["share"] = busiest_share(server)
        jobs = [job for job in server.report("JOBS")["jobs"] if job["kind"] == "balance"]
        sample.figures["moves"] = sum(server.wait_for(job)["moves"] for job in jobs)
        server.check(sample, claims.runs)
        return sample

    def time_balancer(self, server: TwoShards) -> float:
        start = time.monotonic()
        server.call("BALANCER", "on")

        def verdict() -> float | None:
            elapsed = time.monotonic() - start
            if busiest_share(server) <= EVEN_SHARE:
                return elapsed
            return math.inf if elapsed > BALANCING_PATIENCE_S else None

        return watch(verdict, "the balancer")
