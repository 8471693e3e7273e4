"""The map and its jobs, as an operator sees them."""

import random
from collections.abc import Iterable
from typing import Any

from harness.daemon import Daemon
from harness.load import ask
from harness.requests import document
from harness.waiting import wait_until
from harness.wire import Word

FIRST, QUARTER, HALF = "0" * 16, "4" + "0" * 15, "8" + "0" * 15
FINDINGS = ("duplicates", "misplaced", "damaged", "miscounted", "gaps", "overlaps")
UNFINISHED = ("queued", "running")


def report(daemon: Daemon, *words: Word) -> Any:
    return document(daemon.call(*words))


def ranges(daemon: Daemon) -> Any:
    return report(daemon, "RANGES")["ranges"]


def layout(daemon: Daemon) -> list[tuple[str, int]]:
    return [(each["start"], each["shard"]) for each in ranges(daemon)]


def shares(daemon: Daemon) -> list[float]:
    """Each shard's part of all hashes."""
    widths = [0] * len(daemon.status()["shards"])
    for each in ranges(daemon):
        widths[each["shard"]] += int(each["end"], 16) - int(each["start"], 16) + 1
    return [width / 2**64 for width in widths]


def names_on(daemon: Daemon, shard: int, ns: str, names: Iterable[Word]) -> list[Word]:
    names = list(names)
    places = map(document, ask(daemon, (("WHERE", ns, name) for name in names)))
    return [name for name, place in zip(names, places, strict=True) if place["shard"] == shard]


def wait_for_job(daemon: Daemon, job: Any) -> Any:
    def ended() -> Any:
        now = report(daemon, "JOBS", job["job"])
        return now["state"] not in UNFINISHED and now

    return wait_until(ended, f"the end of {job}")


def run_job(daemon: Daemon, *words: Word) -> Any:
    job = wait_for_job(daemon, report(daemon, *words))
    assert job["state"] == "done", job
    return job


def wait_for_rest(daemon: Daemon) -> None:
    wait_until(lambda: not report(daemon, "RANGES")["move"], "the move to end")
    wait_until(
        lambda: all(job["state"] not in UNFINISHED for job in report(daemon, "JOBS")["jobs"]),
        "the jobs to end",
    )


def start_slow_move(daemon: Daemon, start: str, to: int) -> Any:
    """Returns its job once it is copying, which takes a second for each record."""
    job = report(daemon, "MOVE", start, to, "RATE", 1)
    wait_until(lambda: (report(daemon, "RANGES")["move"] or {}).get("copied"), "the copy to start")
    return job


def random_move(daemon: Daemon, rng: random.Random) -> list[Word]:
    start, shard = rng.choice(layout(daemon))
    count = len(daemon.status()["shards"])
    return ["MOVE", start, (shard + rng.randrange(1, count)) % count]


def audit(daemon: Daemon) -> Any:
    return run_job(daemon, "AUDIT")["audit"]


def assert_sound(daemon: Daemon, **counts: int) -> None:
    """P1: the audit finds nothing, and the records, the map and the status agree."""
    verdict, status, now = audit(daemon), daemon.status(), report(daemon, "RANGES")
    expected = counts | dict.fromkeys(FINDINGS, 0) | {"partial": False}
    assert expected.items() <= verdict.items(), f"{verdict}, and not {expected}"
    assert not now["quarantines"], now
    for kind in counts:
        assert status[kind] == sum(each[kind] for each in now["ranges"]) == counts[kind], now
