"""Damage on disk is reported. It never makes a name free (P4), or an ID come again (P5)."""

import shutil

import pytest

from harness.daemon import SMALLEST
from harness.ledger import Ledger
from harness.load import ask
from harness.wire import Error, error_word

CEILING_AT = 40  # in a batch's head: storage/books/journal.h


def flip(path, offset):
    data = bytearray(path.read_bytes())
    data[offset] ^= 0x20
    path.write_bytes(data)


def find(daemon, pattern, needle):
    """The file and offset at which the store holds these bytes."""
    contents = ((path, path.read_bytes()) for path in sorted(daemon.data.glob(pattern)))
    return next((path, data.index(needle)) for path, data in contents if needle in data)


@pytest.fixture
def lone_shard(new_daemon):
    """The start fails when no shard can serve."""
    daemon = new_daemon(reactors=1, memory=SMALLEST)
    daemon.init()
    daemon.start()
    return daemon


def test_a_flipped_byte_in_a_journal_costs_its_shard_and_no_other(daemon):
    """P7"""
    client = daemon.connect()
    ids = [client.call("CLAIM", "default", n, f"owner-{n}.") for n in range(100)]
    daemon.kill()
    journal, offset = find(daemon, "journal/*", b"owner-50.")
    flip(journal, offset)

    daemon.start()
    assert journal.name in daemon.log()
    status = daemon.status()
    assert status["partial"]
    [broken] = [shard for shard in status["shards"] if shard["state"] == "out-of-service"]
    assert journal.name in broken["problem"]
    replies = ask(daemon, (("CLAIM", "default", n, f"owner-{n}.") for n in range(100)))
    assert error_word(replies[50]) == "UNAVAILABLE"
    served = [(n, reply) for n, reply in enumerate(replies) if error_word(reply) != "UNAVAILABLE"]
    assert served
    assert all(reply == ids[n] for n, reply in served)
    assert error_word(daemon.call("OWNER", "default", 50)) == "UNAVAILABLE"
    assert error_word(daemon.call("AVAILABLE", "default", *range(100))) == "UNAVAILABLE"

    daemon.stop()
    flip(journal, offset)
    daemon.start()
    assert ask(daemon, (("CLAIM", "default", n, f"owner-{n}.") for n in range(100))) == ids


def test_every_connection_gets_ids_while_one_shard_is_out_of_service(daemon):
    """P7: IDs belong to no range."""
    daemon.stop()
    (daemon.data / "journal/shard-0.a").unlink()
    daemon.start()
    assert daemon.status()["partial"]
    assert [error_word(daemon.call("NEXTID")) for _ in range(4)] == [None] * 4


def test_damage_to_the_last_claim_is_not_taken_for_the_end_of_the_journal(lone_shard):
    lone_shard.call("CLAIM", "default", "alice", "the-last-owner")
    lone_shard.stop()
    journal, offset = find(lone_shard, "journal/*", b"the-last-owner")
    flip(journal, offset)
    assert journal.name in lone_shard.refusal()


def test_a_torn_last_write_is_dropped(lone_shard):
    granted = lone_shard.call("CLAIM", "default", "alice", "u1")
    lone_shard.call("CLAIM", "default", "bob", "the-torn-owner")
    lone_shard.kill()
    journal, offset = find(lone_shard, "journal/*", b"the-torn-owner")
    data = journal.read_bytes()
    journal.write_bytes(data[:offset].ljust(len(data), b"\0"))
    lone_shard.start()
    assert lone_shard.call("CLAIM", "default", "alice", "u1") == granted
    assert lone_shard.call("OWNER", "default", "bob") is None


def test_a_damaged_id_ceiling_is_never_a_start_from_zero(lone_shard):
    lone_shard.call("NEXTID")
    lone_shard.stop()
    journal, offset = find(lone_shard, "journal/*", b"dibsBAT1")
    flip(journal, offset + CEILING_AT)
    line = lone_shard.refusal()
    assert "damaged" in line
    assert "shard-0" in line


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def remove(path):
    shutil.rmtree(path) if path.is_dir() else path.unlink()


@pytest.mark.parametrize(
    ("pattern", "harm"),
    [
        ("journal", remove),
        ("journal/shard-0.a", remove),
        ("journal/shard-0.b", cut_in_half),
        ("map.json", remove),
        ("map.json", cut_in_half),
        ("rocksdb", remove),
        ("rocksdb/CURRENT", remove),
        ("rocksdb/*.sst", remove),
        ("rocksdb/MANIFEST-*", cut_in_half),
    ],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_a_store_with_a_part_missing_is_refused_and_left_alone(lone_shard, pattern, harm):
    Ledger().claim_until_spilled(lone_shard)
    lone_shard.stop()
    harm(max(lone_shard.data.glob(pattern)))
    tables = set(lone_shard.data.glob("rocksdb/*.sst"))
    assert str(lone_shard.data) in lone_shard.refusal()
    assert set(lone_shard.data.glob("rocksdb/*.sst")) == tables


@pytest.mark.parametrize("part", ["journal", "rocksdb", "store.json", "map.json"])
def test_a_part_of_another_store_is_refused(lone_shard, new_daemon, part):
    other = new_daemon(reactors=1, memory=SMALLEST)
    other.init()
    other.start()
    for daemon in (lone_shard, other):
        daemon.call("CLAIM", "default", "alice", str(daemon.port))
        daemon.stop()
    remove(lone_shard.data / part)
    shutil.move(other.data / part, lone_shard.data / part)
    assert str(lone_shard.data) in lone_shard.refusal()


def test_an_edited_identity_is_refused(lone_shard):
    lone_shard.stop()
    path, offset = find(lone_shard, "store.json", b"1767225600000")
    data = path.read_bytes()
    path.write_bytes(data[:offset] + b"1767225600001" + data[offset + 13 :])
    assert "store.json" in lone_shard.refusal()


def test_a_flipped_byte_in_a_spilled_record_is_an_error_and_never_a_free_name(lone_shard):
    lone_shard.call("CLAIM", "default", "alice", "the-spilled-owner")
    ledger = Ledger()
    ledger.claim_until_spilled(lone_shard)
    lone_shard.stop()
    flip(*find(lone_shard, "rocksdb/*.sst", b"the-spilled-owner"))
    lone_shard.start()
    assert error_word(lone_shard.call("CLAIM", "default", "alice", "thief")) == "UNAVAILABLE"
    assert error_word(lone_shard.call("AVAILABLE", "default", "alice")) == "UNAVAILABLE"
    for id_, reply in zip(ledger.ids.values(), ask(lone_shard, ledger.ids), strict=True):
        assert reply == id_ or isinstance(reply, Error)
