"""NEXTID, and the --id- flags (P5)."""

import pytest

from harness.binary import BINARY
from harness.daemon import SMALLEST
from harness.ids import DEFAULT, Layout, now_ms, rising
from harness.load import Load, run_all
from harness.resp import RESP2
from harness.waiting import wait_until
from harness.wire import as_ids, error_word

TWITTER_EPOCH = 1288834974657


def test_ids_of_one_connection_rise(client):
    counts = [1, 2, 4096, 65536, 1]
    batches = [as_ids(client.call("NEXTID", count)) for count in counts]
    assert [len(batch) for batch in batches] == counts
    [last] = as_ids(client.call("NEXTID"))
    assert rising([id_ for batch in batches for id_ in batch] + [last])


def test_a_count_is_1_to_65536(client):
    for count in (0, 65537, 2**64 - 1):
        assert error_word(client.call("NEXTID", count)) == "ERR"


def test_after_carries_rising_ids_to_other_connections(daemon, protocol):
    clients = [daemon.connect(protocol) for _ in range(8)]
    ids = [DEFAULT.first_id(now_ms() + 5000)]
    for client in clients * 3:
        ids += as_ids(client.call("NEXTID", 3, "AFTER", ids[-1]))
    assert rising(ids)


def test_after_refuses_an_id_from_the_future_and_burns_nothing(client):
    for future in (DEFAULT.first_id(now_ms() + 3_600_000), 2**64 - 1):
        assert error_word(client.call("NEXTID", "AFTER", future)) == "ERR"
    [id_] = as_ids(client.call("NEXTID"))
    assert DEFAULT.unix_ms(id_) < now_ms() + 10_000


def test_the_floor_that_after_raised_survives_a_kill(new_daemon):
    daemon = new_daemon(reactors=1, memory=SMALLEST)
    daemon.init()
    daemon.start()
    before = int(daemon.call("NEXTID", "AFTER", DEFAULT.first_id(now_ms() + 9000)))
    daemon.restart()
    assert int(daemon.call("NEXTID")) > before


def test_no_id_is_issued_twice_among_connections_and_claims(shared_daemon, ns):
    loads = [Load([("NEXTID", 100)] * 200, protocol) for protocol in (RESP2, BINARY) * 3]
    loads.append(Load(("CLAIM", ns, n, "u1") for n in range(5000)))
    streams = [
        [id_ for reply in replies for id_ in as_ids(reply)]
        for replies in run_all(shared_daemon, loads)
    ]
    assert all(rising(ids) for ids in streams[:-1])
    assert len(set().union(*streams)) == 6 * 20_000 + 5000


def test_sparse_ids_tell_the_time_and_spread_over_every_residue(daemon):
    client = daemon.connect()
    began = now_ms()
    ids = []
    for _ in range(400):
        ids.append(int(client.call("NEXTID")))
        wait_until(lambda: now_ms() > DEFAULT.unix_ms(ids[-1]), "the next millisecond")
    assert began <= DEFAULT.unix_ms(ids[0]) <= DEFAULT.unix_ms(ids[-1]) <= now_ms()
    assert {id_ % 16 for id_ in ids} == set(range(16))


def test_the_id_flags_carry_on_an_existing_snowflake_space(new_daemon):
    daemon = new_daemon(memory=SMALLEST)
    daemon.init("--id-epoch", str(TWITTER_EPOCH), "--id-bits", "42,8,13", "--id-workers", "200-209")
    daemon.start()
    layout = Layout(TWITTER_EPOCH, worker_bits=8, sequence_bits=13)
    began = now_ms()
    ids = as_ids(daemon.connect().pipeline(("CLAIM", "default", n, "u1") for n in range(100)))
    assert {layout.worker(id_) for id_ in ids} == {200, 201}
    assert all(began <= layout.unix_ms(id_) <= now_ms() + 1000 for id_ in ids)
    report = daemon.status()["id"]
    assert (report["epoch_ms"], report["bits"]) == (TWITTER_EPOCH, [42, 8, 13])
    assert report["spare_workers"] == 8


def test_with_fewer_workers_than_cores_no_worker_is_shared(new_daemon):
    daemon = new_daemon(reactors=4, memory=SMALLEST)
    daemon.init("--id-workers", "7-8")
    daemon.start()
    status = daemon.status()
    assert [shard["worker"] for shard in status["shards"]] == [7, 8]
    assert status["id"]["spare_workers"] == 0
    ids = [id_ for _ in range(16) for id_ in as_ids(daemon.call("NEXTID", 100))]
    assert len(set(ids)) == 1600


@pytest.mark.parametrize(
    "flags",
    [
        ("--id-bits", "41,10"),
        ("--id-bits", "41,12,12"),
        ("--id-workers", "0-1024"),
        ("--id-workers", "9-3"),
        ("--id-epoch", "yesterday"),
        ("--id-epoch", str(now_ms() + 86_400_000)),
        ("--id-epoch", "0", "--id-bits", "30,10,12"),
    ],
    ids=["short", "wide", "high-worker", "no-worker", "word", "future", "used-up"],
)
def test_init_refuses_a_layout_that_cannot_work(new_daemon, flags):
    daemon = new_daemon()
    result = daemon.run("init", "--data", daemon.data, *flags)
    assert result.returncode in (1, 2)
    assert result.stderr
    assert not (daemon.data / "store.json").exists()
