"""A PostgreSQL server of the test's own, which listens only on a Unix socket."""

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from harness.daemon import run
from harness.waiting import PATIENCE_S, wait_until

PROGRAMS = Path("usr/lib/postgresql/15/bin")


def find_programs(unpacked: Path, folder: Path) -> Path:
    """An unpacked server is copied, since its user may have no way into the checkout."""
    if ("/" / PROGRAMS / "postgres").exists() and not unpacked.exists():
        return "/" / PROGRAMS
    assert unpacked.exists(), "run tools/install-packages.sh test"
    ignored = shutil.ignore_patterns("bitcode", "man")
    shutil.copytree(unpacked, folder / "server", ignore=ignored)
    return folder / "server" / PROGRAMS


@contextmanager
def postgresql(unpacked: Path) -> Iterator[dict[str, str]]:
    """Gives the variables by which clients find it."""
    with tempfile.TemporaryDirectory(prefix="dibs-test-") as name:
        folder = Path(name)
        programs = find_programs(unpacked, folder)
        options: dict[str, Any] = {"cwd": folder}
        if os.geteuid() == 0:  # it refuses to run as root
            options["user"] = "nobody"
            shutil.chown(folder, "nobody")
        flags = ("--no-sync", "--no-locale", "-E", "UTF8", "-A", "trust", "-U", "postgres")
        made = run(programs / "initdb", "-D", "data", *flags, **options)
        assert made.returncode == 0, made
        command = [str(programs / "postgres"), "-D", "data", "-k", name, "-h", "", "-F"]
        command += ["-p", "5432", "-c", "jit=off"]  # the port only names the socket's file
        with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as server:
            try:
                status = folder / "data/postmaster.pid"
                wait_until(lambda: status.exists() and "ready" in status.read_text(), "PostgreSQL")
                yield {
                    "PGHOST": name,
                    "PGPORT": "5432",
                    "PGUSER": "postgres",
                    "PGDATABASE": "postgres",
                }
            finally:
                server.send_signal(signal.SIGINT)
                server.wait(PATIENCE_S)
