"""Exports, and the jobs that run in the daemon."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from harness.daemon import Daemon
from harness.requests import document
from harness.waiting import wait_until
from harness.wire import Word


def pages(daemon: Daemon, **filters: str) -> Iterator[list[Any]]:
    cursor: dict[str, str] = {}
    while True:
        page = document(daemon.call("EXPORT", json.dumps(filters | cursor)))
        yield page["records"]
        if page["cursor"] is None:
            return
        cursor = {"cursor": page["cursor"]}


def export(daemon: Daemon, **filters: str) -> list[Any]:
    return [record for page in pages(daemon, **filters) for record in page]


def await_job(daemon: Daemon, job: Any) -> Any:
    def ended() -> Any:
        now = document(daemon.call("JOBS", job["job"]))
        return now["state"] not in ("queued", "running") and now

    return wait_until(ended, f"the {job['kind']} to end")


def try_job(daemon: Daemon, *words: Word) -> Any:
    return await_job(daemon, document(daemon.call(*words)))


def run_job(daemon: Daemon, *words: Word) -> Any:
    job = try_job(daemon, *words)
    assert job["state"] == "done", job
    return job


def files_with(folder: Path, needle: str) -> list[str]:
    """The files that hold these bytes. One that is deleted meanwhile holds nothing."""
    found = []
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            if needle.encode() in path.read_bytes():
                found.append(str(path.relative_to(folder)))
    return found
