"""A daemon's HTTP port."""

import http.client
import json
import re
import ssl
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from harness.daemon import Daemon
from harness.waiting import PATIENCE_S, wait_until

ANNOUNCEMENT = re.compile(r"the status page is at \S+:(\d+)/")


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    text: str


class Samples(dict[str, float]):
    """A scrape, by what stands before each value: `dibs_shard_up{shard="0"}`."""

    def total(self, start: str) -> float:
        values = [value for key, value in self.items() if re.match(rf"{start}(\{{|$)", key)]
        assert values, f"there is no {start}"
        return sum(values)


class Web:
    def __init__(self, daemon: Daemon, *flags: str, tls: ssl.SSLContext | None = None) -> None:
        """Starts the daemon."""
        daemon.launch("--http", "127.0.0.1:0", *flags)
        daemon.port = int(wait_until(daemon.ready_line, "the daemon to serve")[1])
        self.daemon = daemon
        self.port = int(ANNOUNCEMENT.findall(daemon.log())[0])
        self.tls = tls

    def connect(self) -> http.client.HTTPConnection:
        if self.tls:
            return http.client.HTTPSConnection(
                "127.0.0.1", self.port, timeout=PATIENCE_S, context=self.tls
            )
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)

    def get(self, path: str, token: str = "", method: str = "GET", **headers: str) -> Response:
        if token:
            headers["Authorization"] = f"Bearer {token}"
        with closing(self.connect()) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read().decode())

    def view(self, token: str = "") -> Any:
        return json.loads(self.get("/status.json", token).text)

    def scrape(self) -> Samples:
        lines = [line for line in self.get("/metrics").text.splitlines() if line[0] != "#"]
        samples = Samples((key, float(value)) for key, value in map(str.split, lines))
        assert len(samples) == len(lines), "a series comes twice"
        return samples

    def wait_for(self, name: str, total: float) -> Samples:
        """For what follows the steward or the sweep. Returns the scrape that has it."""

        def scrape_with_it() -> Samples | None:
            samples = self.scrape()
            shown = any(key.startswith(name) for key in samples)
            return samples if shown and samples.total(name) == total else None

        return wait_until(scrape_with_it, f"{name} to be {total}")
