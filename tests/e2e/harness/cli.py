"""The dibs command line, aimed at a daemon that the test started."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.daemon import Daemon, program, run


class Cli:
    def __init__(self, daemon: Daemon, ns: str | None = None) -> None:
        self.command = [str(program("dibs")), "--server", daemon.address]
        self.command += ["-n", ns] if ns else []

    def __call__(
        self, *arguments: str | Path, exits: int = 0, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        result = run(*self.command, *arguments, **options)
        assert result.returncode == exits, result
        return result

    def json(self, *arguments: str | Path, **options: Any) -> Any:
        return json.loads(self("--json", *arguments, **options).stdout)

    @contextmanager
    def running(self, *arguments: str | Path, **options: Any) -> Iterator[subprocess.Popen[bytes]]:
        pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with subprocess.Popen([*self.command, *arguments], **pipes | options) as process:
            try:
                yield process
            finally:
                process.kill()
