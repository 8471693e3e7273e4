"""The audit finds what is planted in a stopped store, and quarantine sets that aside (P1, P7)."""

import struct

import pytest

from harness.cli import Cli
from harness.daemon import run
from harness.load import ask
from harness.ranges import (
    FINDINGS,
    assert_sound,
    audit,
    names_on,
    report,
    start_slow_move,
    wait_for_job,
    wait_for_rest,
)
from harness.requests import HOUR_MS
from harness.waiting import wait_until
from harness.wire import error_word

NAMES = ["alice", *(f"name-{n}" for n in range(99))]
CLAIMED = 1  # core/claims/record.h


class Shards:
    """The stored records of one name, through RocksDB's own tool."""

    def __init__(self, daemon, name):
        place = report(daemon, "WHERE", "default", name)
        self.daemon, self.hash, self.start = daemon, place["hash"], place["start"]
        self.owner, self.other = place["shard"], 1 - place["shard"]
        self.key = b"N" + bytes.fromhex(self.hash) + bytes(4) + name.encode()  # core/key.h

    def edit(self, shard, verb, *values):
        audit(self.daemon)  # it spills the tables, which would hide the edit
        self.daemon.stop()
        options = [f"--db={self.daemon.data / 'rocksdb'}", f"--column_family=shard-{shard}"]
        words = [f"0x{each.hex()}" for each in (self.key, *values)]
        result = run("ldb", *options, "--try_load_options", "--hex", verb, *words)
        assert result.returncode == 0, result
        self.daemon.start()

    def plant(self, shard, owner, id_=7):
        self.edit(shard, "put", struct.pack("<BQB", CLAIMED, id_, len(owner)) + owner.encode())


@pytest.fixture
def ids(daemon):
    return ask(daemon, (("CLAIM", "default", name, "u1") for name in NAMES))


@pytest.fixture
def alice(daemon, ids):
    return Shards(daemon, "alice")


def findings(daemon):
    verdict = Cli(daemon).json("audit", exits=1)
    return {kind: verdict[kind] for kind in FINDINGS if verdict[kind]}


def causes(daemon):
    return {each["start"]: each["cause"] for each in report(daemon, "RANGES")["quarantines"]}


def holders(inspection):
    return {(copy["owner"], copy["owns"]) for copy in inspection["copies"]}


def is_set_aside(reply):
    return error_word(reply) == "UNAVAILABLE" and "quarantined" in reply.message


@pytest.mark.parametrize("chosen", ["u1", "twin"])
def test_a_planted_duplicate_is_found_set_aside_and_settled(daemon, ids, alice, chosen):
    alice.plant(alice.other, "twin")
    assert findings(daemon) == {"duplicates": 1, "misplaced": 1}
    daemon.restart()
    assert causes(daemon) == {alice.hash: "duplicate"}
    first, *rest = ask(daemon, (("CLAIM", "default", name, "u1") for name in NAMES))
    assert is_set_aside(first)
    assert rest == ids[1:]
    assert holders(report(daemon, "INSPECT", "default", "alice")) == {("u1", True), ("twin", False)}
    assert "quarantined" in daemon.call("MOVE", alice.start, alice.other).message

    assert holders(report(daemon, "CHOOSE", "default", "alice", chosen)) == {(chosen, True)}
    assert is_set_aside(daemon.call("OWNER", "default", "alice"))
    assert report(daemon, "LIFT", "default", "alice") == {"quarantines": []}
    daemon.restart()
    id_ = daemon.call("CLAIM", "default", "alice", chosen)
    assert id_ == ids[0] if chosen == "u1" else int(id_) > int(ids[0])
    assert_sound(daemon, names=len(NAMES))


def test_a_lift_that_settles_nothing_lasts_until_the_next_audit(daemon, alice):
    alice.plant(alice.other, "twin")
    found = findings(daemon)
    report(daemon, "LIFT", "default", "alice")
    assert findings(daemon) == found
    assert causes(daemon) == {alice.hash: "duplicate"}


def test_a_name_that_only_a_stranger_stores_is_misplaced_and_never_free(daemon):
    stray = Shards(daemon, "stray")
    stray.plant(stray.other, "u9")
    assert findings(daemon) == {"misplaced": 1}
    assert causes(daemon) == {stray.hash: "misplaced"}
    assert is_set_aside(daemon.call("AVAILABLE", "default", "stray"))


def test_the_audit_reads_the_records_and_does_not_trust_the_counts(daemon, alice):
    alice.edit(alice.owner, "delete")
    assert daemon.status()["names"] == len(NAMES)
    assert findings(daemon) == {"miscounted": 1}
    assert causes(daemon) == {alice.start: "miscounted"}
    assert is_set_aside(daemon.call("CLAIM", "default", "alice", "thief"))
    report(daemon, "LIFTRANGE", alice.start)
    assert_sound(daemon, names=len(NAMES) - 1)


def test_a_record_that_cannot_be_decoded_is_damage(daemon, alice):
    alice.edit(alice.owner, "put", b"\x01short")
    assert findings(daemon)["damaged"] == 1
    assert is_set_aside(daemon.call("CLAIM", "default", "alice", "thief"))


@pytest.mark.parametrize("place", [0, 0.5], ids=["first-block", "middle"])
def test_a_flipped_byte_fails_its_checksum(daemon, place):
    claims = [("CLAIM", "default", n, "the-owner") for n in range(2000)]
    ask(daemon, claims)
    audit(daemon)
    daemon.stop()
    path = max(daemon.data.glob("rocksdb/*.sst"), key=lambda each: each.stat().st_size)
    data = bytearray(path.read_bytes())
    data[data.index(b"the-owner", int(len(data) * place))] ^= 0x20
    path.write_bytes(data)
    daemon.start()
    assert findings(daemon) == {"damaged": 1}
    replies = ask(daemon, (("OWNER", "default", n) for n in range(2000)))
    assert {error_word(reply) or reply for reply in replies} == {"the-owner", "UNAVAILABLE"}


def test_the_audit_after_a_move_keeps_the_sources_copy_if_a_record_is_missing(daemon, alice):
    alice.edit(alice.owner, "delete")
    job = wait_for_job(daemon, report(daemon, "MOVE", alice.start, alice.other))
    assert (job["state"], job["move"]["phase"]) == ("failed", "doubted")
    assert wait_until(lambda: causes(daemon), "the quarantine") == {alice.start: "miscounted"}
    neighbour = names_on(daemon, alice.other, "default", NAMES)
    copies = [report(daemon, "INSPECT", "default", name)["copies"] for name in neighbour]
    assert max(map(len, copies)) == 2
    report(daemon, "LIFTRANGE", alice.start)
    wait_for_rest(daemon)
    assert_sound(daemon, names=len(NAMES) - 1)


def test_no_request_gets_past_a_quarantine_and_none_leaves_a_trace(daemon, ids):
    report(daemon, "QUARANTINE", "default", "ALICE")
    alice = ("default", "alice")
    for request in [
        ("OWNER", *alice),
        ("LOOKUP", *alice),
        ("AVAILABLE", "default", "bob", "alice"),
        ("CLAIM", *alice, "u1", "FORCE"),
        ("RESERVE", *alice, "u2", HOUR_MS),
        ("RELEASE", *alice, "u1"),
        ("TRANSFER", *alice, "u1", "u2"),
        ("SWAP", *alice, "bob", "u1"),
        *(("MCLAIM", "u1", 2, "default", other, *alice) for other in range(20)),
    ]:
        assert is_set_aside(daemon.call(*request)), request
    report(daemon, "LIFT", *alice)
    daemon.wait_for_sagas()
    assert daemon.call("CLAIM", *alice, "u1") == ids[0]
    assert_sound(daemon, names=len(NAMES), reservations=0)


def test_an_audit_beside_a_move_counts_each_name_once(daemon, alice):
    start_slow_move(daemon, alice.start, alice.other)
    assert_sound(daemon, names=len(NAMES))
    report(daemon, "CANCELMOVE")
    for target in (alice.other, alice.owner) * 2:
        job = report(daemon, "MOVE", alice.start, target)
        assert_sound(daemon)
        assert wait_for_job(daemon, job)["state"] == "done"
        assert report(daemon, "JOBS")["audit"]["names"] == len(NAMES)
