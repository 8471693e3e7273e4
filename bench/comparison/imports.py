"""The trial of `dibs import`."""

import os
import time
from dataclasses import dataclass

from comparison.loads import generate
from comparison.servers import HOST, Server
from comparison.trials import Sample, audit, generator_cpu_seconds


@dataclass(frozen=True)
class Import:
    """Times the whole command, on a file of --names fresh names that is in the page cache."""

    header: str
    row: str  # with {0} for its number

    def run(self, server: Server, seed: int) -> Sample:
        names = server.setup.names
        path = server.folder / "names"
        with path.open("w") as file:
            file.write(self.header)
            file.writelines(map(self.row.format, range(names)))
            file.flush()
            os.fsync(file.fileno())  # or its writes would compete with the journal's
        server_cpu, generator_cpu = server.cpu_seconds(), generator_cpu_seconds()
        start = time.monotonic()
        generate(server, "dibs", "--server", f"{HOST}:{server.port}", "import", path)
        seconds = time.monotonic() - start
        sample = Sample(
            {
                "rate": names / seconds,
                "cpu_ns": (server.cpu_seconds() - server_cpu) * 1e9 / names,
                "generator_busy": (generator_cpu_seconds() - generator_cpu) / seconds,
            }
        )
        audit(server, sample, names, 0)
        return sample
