"""Claims of fresh names, with a record of each one that was acknowledged."""

from operator import lt

from harness.binary import BINARY
from harness.daemon import Daemon
from harness.load import Load, ask, start_all
from harness.resp import RESP2
from harness.wire import Error, Request

# The least that a granted claim's reply takes, in either protocol.
REPLY_BYTES = 16


class Ledger:
    def __init__(self, tenant: str = "ledger") -> None:
        self.ns = f"default/{tenant}"
        self.ids: dict[Request, str] = {}
        self.sent = 0
        self.running: dict[Load, list[Request]] = {}

    def fresh_claims(self, count: int) -> list[Request]:
        first, self.sent = self.sent, self.sent + count
        # Long owners fill a table and a journal in fewer claims.
        return [("CLAIM", self.ns, f"Name-{n}", f"{n:x<120}") for n in range(first, self.sent)]

    def start(self, daemon: Daemon, count: int) -> list[Load]:
        for protocol in (RESP2, BINARY):
            claims = self.fresh_claims(count // 2)
            self.running[Load(claims, protocol)] = claims
        loads = list(self.running)
        start_all(daemon, loads)
        return loads

    def collect(self) -> list[Error]:
        """Waits for the load to end and records its ids. Returns the errors that it met."""
        errors = []
        for load, claims in self.running.items():
            for claim, reply in zip(claims, load.replies(), strict=False):
                assert reply is not None, f"a fresh name was called taken: {claim}"
                if isinstance(reply, Error):
                    errors.append(reply)
                else:
                    self.ids[claim] = reply
        self.running = {}
        return errors

    def claim(self, daemon: Daemon, count: int) -> None:
        expected = len(self.ids) + count
        self.start(daemon, count)
        assert self.collect() == []
        assert len(self.ids) == expected

    def claim_until_spilled(self, daemon: Daemon) -> None:
        """Until each shard has spilled all that it held before: a spill may be under way."""
        goals = [spills + 2 for spills in daemon.counters("spills")]
        while any(map(lt, daemon.counters("spills"), goals)):
            assert self.sent < 2_000_000, "the daemon never spills"
            self.claim(daemon, 10_000)

    def check(self, daemon: Daemon) -> None:
        """P2, P3, P5: a claim that had been lost would now be granted under another id."""
        replies = ask(daemon, self.ids)
        changed = [
            (claim, before, now)
            for (claim, before), now in zip(self.ids.items(), replies, strict=True)
            if now != before
        ]
        assert not changed, f"{len(changed)} of {len(replies)} changed, such as {changed[:3]}"
        assert len(set(replies)) == len(replies), "an id was issued twice"
        assert len(self.ids) <= daemon.status()["names"] <= self.sent
