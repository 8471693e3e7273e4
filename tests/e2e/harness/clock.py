"""The daemon's wall clock, which libfaketime moves for it alone."""

import os
import time
from pathlib import Path

from harness.daemon import Daemon
from harness.waiting import wait_until

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR


class WallClock:
    def __init__(self, daemon: Daemon) -> None:
        self.daemon = daemon
        self.path = daemon.data.with_name("faketime")
        [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
        daemon.options["env"] = os.environ | {
            "LD_PRELOAD": str(library),
            "FAKETIME_TIMESTAMP_FILE": str(self.path),
            "FAKETIME_NO_CACHE": "1",
            "FAKETIME_DONT_FAKE_MONOTONIC": "1",
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        self.offset(0)

    def write(self, setting: str) -> None:
        draft = self.path.with_suffix(".new")
        draft.write_text(setting)
        draft.replace(self.path)

    def offset(self, seconds: float) -> None:
        self.ahead_s = seconds
        self.write(f"{seconds:+f}")

    def stand_still(self) -> None:
        self.write(time.strftime("%Y-%m-%d %H:%M:%S"))

    def advance(self, seconds: float) -> None:
        """Leaps ahead, and returns once every shard believes it."""
        self.offset(self.ahead_s + seconds)
        wait_until(self.accept, "the leap to be accepted")

    def accept(self) -> bool:
        self.daemon.call("ACCEPTCLOCK")
        return bool(self.daemon.status()["clock"]["held_leap_ms"] == 0)
