"""Snowflake IDs, taken apart without the daemon's help."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise


@dataclass(frozen=True)
class Layout:
    epoch_ms: int = 1767225600000
    worker_bits: int = 10
    sequence_bits: int = 12

    def unix_ms(self, id_: int) -> int:
        return self.epoch_ms + (id_ >> (self.worker_bits + self.sequence_bits))

    def worker(self, id_: int) -> int:
        return (id_ >> self.sequence_bits) % (1 << self.worker_bits)

    def first_id(self, unix_ms: int) -> int:
        return (unix_ms - self.epoch_ms) << (self.worker_bits + self.sequence_bits)


DEFAULT = Layout()


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def rising(ids: Sequence[int]) -> bool:
    return all(a < b for a, b in pairwise(ids))
