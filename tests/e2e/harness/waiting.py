"""Tests wait for conditions, never for a fixed time."""

import time
from collections.abc import Callable
from typing import TypeVar

# Only a hang takes this long, even under the sanitizers on a busy machine.
PATIENCE_S = 60.0

T = TypeVar("T")


def wait_until(condition: Callable[[], T | None], what: str, pause_s: float = 0.002) -> T:
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause_s)
    return value
