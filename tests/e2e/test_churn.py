"""Claims and releases racing with spills, cold reads and filter rebuilds (P1, P4, P8)."""

import random

from harness.binary import BINARY
from harness.daemon import SMALLEST
from harness.ledger import Ledger
from harness.load import Load, ask, run_all
from harness.resp import RESP2, RESP3
from harness.wire import as_ids

OWNERS = ["ann".ljust(100), "bob".ljust(100)]


class History:
    """Random requests on one connection's own names, and what a dict says of each."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.ns = f"default/{seed}"
        self.holders = {}

    def step(self, command, name, owner):
        holder = self.holders.get(name)
        if command == "OWNER":
            return ("OWNER", self.ns, name), holder
        if command == "AVAILABLE":
            return ("AVAILABLE", self.ns, name), [int(holder is None)]
        request = (command, self.ns, name, owner)
        if command == "CLAIM":
            return request, "an id" if self.holders.setdefault(name, owner) == owner else None
        if holder == owner:
            del self.holders[name]
        return request, int(holder == owner)

    def steps(self, count):
        commands = ["CLAIM", "RELEASE"] * 3 + ["OWNER", "AVAILABLE"]
        for command in self.rng.choices(commands, k=count):
            # A few names are hot, and the rest have been spilled since they were last seen.
            name = self.rng.randrange(10 if self.rng.random() < 0.1 else 5000)
            yield self.step(command, name, OWNERS[self.rng.random() < 0.1])


def run_round(daemon, histories):
    plans = [list(history.steps(12_000)) for history in histories]
    loads = [
        Load((request for request, _ in plan), protocol)
        for plan, protocol in zip(plans, [RESP2, RESP3, BINARY], strict=True)
    ]
    for plan, replies in zip(plans, run_all(daemon, loads), strict=True):
        for (request, expected), reply in zip(plan, replies, strict=True):
            is_id = isinstance(reply, str) and reply.isdigit()
            assert ("an id" if is_id else reply) == expected, request
    assert daemon.status()["names"] == sum(len(history.holders) for history in histories)


def test_random_histories_agree_with_a_dict_while_the_store_is_busy(new_daemon):
    daemon = new_daemon(memory=SMALLEST)
    daemon.init()
    daemon.start()
    histories = [History(seed) for seed in range(3)]
    for _ in range(50):
        run_round(daemon, histories)
        if all(daemon.counters("filter_rebuilds")):
            break
    for counter in ("spills", "cold_reads", "filter_rebuilds"):
        assert all(daemon.counters(counter)), counter
    run_round(daemon, histories)
    daemon.assert_within_budget()
    daemon.restart()
    run_round(daemon, histories)


def test_rivals_for_a_name_that_needs_a_cold_read_get_one_winner(new_daemon):
    """Each would read "absent", unless the later ones queue behind the first read."""
    daemon = new_daemon(reactors=4, memory=SMALLEST)
    daemon.init()
    daemon.start()
    names = range(5000)
    for command in ("CLAIM", "RELEASE"):
        ask(daemon, ((command, "default/t", name, "u1") for name in names))
        Ledger(tenant=command).claim_until_spilled(daemon)
    daemon.restart()
    loads = [Load(("CLAIM", "default/t", name, owner) for name in names) for owner in range(6)]
    for replies in zip(*run_all(daemon, loads), strict=True):
        assert len(as_ids([reply for reply in replies if reply is not None])) == 1
    assert all(daemon.counters("cold_reads"))
