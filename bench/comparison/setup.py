"""What every trial of one sitting shares."""

from dataclasses import dataclass
from pathlib import Path


class BenchError(Exception):
    """A trial could not be run. The message says why."""


@dataclass(frozen=True)
class Setup:
    programs: dict[str, Path]  # by their usual names
    data: Path  # the folder that stores are made in
    server_cpu: int
    load_cpu: int
    names: int
    memory: str | None  # for dibsd; None leaves its default

    def pinned(self, cpu: int, program: str, *arguments: object) -> list[str]:
        """A command that runs on one CPU, as do the threads that it starts."""
        return ["taskset", "-c", str(cpu), str(self.programs[program]), *map(str, arguments)]
