"""What every trial of one sitting shares."""

from dataclasses import dataclass
from pathlib import Path


class BenchError(Exception):
    """A trial could not be run. The message says why."""


def cpu_list(cpus: list[int]) -> str:
    return ",".join(map(str, cpus))


@dataclass(frozen=True)
class Setup:
    programs: dict[str, Path]  # by their usual names
    data: Path  # the folder that stores are made in
    server_cpu: int
    load_cpu: int
    names: int
    memory: str | None  # for dibsd; None leaves its default

    def pinned(self, cpus: list[int], program: str, *arguments: object) -> list[str]:
        """A command that keeps to those CPUs, as do the threads that it starts."""
        return ["taskset", "-c", cpu_list(cpus), str(self.programs[program]), *map(str, arguments)]
