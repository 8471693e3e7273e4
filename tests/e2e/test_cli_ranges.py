"""The command line's verbs for the map and its jobs."""

import json
import signal

import pytest

from harness.cli import Cli
from harness.terminal import Terminal
from harness.waiting import PATIENCE_S, wait_until

FIRST, QUARTER, HALF = "0" * 16, "4" + "0" * 15, "8" + "0" * 15
NAMES = 2000
LINES = "".join(f"name-{i}\n" for i in range(NAMES))
SLOW_MOVE = ("move", FIRST, "--to", "1", "--rate", "1")


@pytest.fixture
def dibs(daemon):
    cli = Cli(daemon)
    cli("balancer", "off")
    cli("claim", "--file", "-", "one", input=LINES)
    cli("audit")  # which spills, so that a move copies from disk
    return cli


def layout(dibs):
    return [(each["start"], each["shard"]) for each in dibs.json("ranges")["ranges"]]


def keys(text):
    return dict(line.split(None, 1) for line in text.splitlines())


def wait_for_move(dibs):
    return wait_until(lambda: dibs.json("ranges")["move"], "the move to start")


def hear_interrupts():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


def test_the_ranges_cover_every_hash_and_count_every_name(dibs):
    report = dibs.json("ranges")
    low, high = report["ranges"]
    assert (low["start"], high["end"], report["partial"]) == (FIRST, "f" * 16, False)
    assert int(low["end"], 16) + 1 == int(high["start"], 16)
    assert low["names"] + high["names"] == NAMES
    table, notes = dibs("ranges").stdout.split("\n\n")
    heading, *rows = map(str.split, table.splitlines())
    assert rows == [[str(each[key]) for key in heading] for each in (low, high)]
    assert notes == f"Epoch {report['epoch']}. The balancer is off.\n"


def test_where_gives_the_range_of_any_spelling(dibs):
    place = dibs.json("where", "NAME-1")
    assert place == dibs.json("where", "name-1")
    assert keys(dibs("where", "name-1").stdout)["hash"] == place["hash"]
    assert place["start"] <= place.pop("hash") <= place["end"]
    assert place in dibs.json("ranges")["ranges"]


def test_split_and_merge_return_when_they_are_done(dibs):
    assert keys(dibs("split", FIRST).stdout)["state"] == "done"
    assert layout(dibs) == [(FIRST, 0), (QUARTER, 0), (HALF, 1)]
    assert dibs.json("merge", QUARTER)["state"] == "done"
    assert layout(dibs) == [(FIRST, 0), (HALF, 1)]
    assert [job["kind"] for job in dibs.json("jobs")["jobs"]] == ["audit", "split", "merge"]


def test_a_range_moves_there_and_back_with_its_names(dibs):
    names = dibs.json("ranges")["ranges"][0]["names"]
    job = dibs.json("move", FIRST, "--to", "0/1")
    assert (job["state"], job["moves"], job["move"]["records"]) == ("done", 1, names)
    assert layout(dibs) == [(FIRST, 1), (HALF, 1)]
    back = dibs("move", "0", "--to", "0")
    assert back.stderr == ""
    assert keys(back.stdout).items() >= {"state": "done", "from": "1", "to": "0"}.items()
    assert layout(dibs) == [(FIRST, 0), (HALF, 1)]
    assert dibs.json("jobs", str(job["job"])) == job
    assert f"{FIRST} from shard 0 to 1: done" in dibs("jobs").stdout
    assert dibs.json("audit")["names"] == NAMES


def test_rebalance_does_what_its_dry_run_said(dibs):
    assert dibs("rebalance", "--dry-run").stdout == "Nothing would move.\n"
    dibs("move", HALF, "--to", "0")
    [move] = dibs.json("rebalance", "--dry-run")["moves"]
    heading, row = map(str.split, dibs("rebalance", "--dry-run").stdout.splitlines())
    assert row == [str(move[key]) for key in heading]
    assert layout(dibs) == [(FIRST, 0), (HALF, 0)]
    assert dibs.json("rebalance", "--rate", "1000000")["moves"] == 1
    assert (move["start"], 1) in layout(dibs)


def test_a_dedicated_name_has_a_range_of_one_hash(dibs):
    dibs("dedicate", "name-7")
    place = dibs.json("where", "name-7")
    assert (place["start"], place["end"], place["dedicated"]) == (place["hash"],) * 2 + (True,)
    assert f"{place['hash']}  dedicated" in dibs("ranges").stdout
    assert dibs("owner", "name-7").stdout == "one\n"


def test_the_balancer_is_shown_and_switched(dibs):
    assert dibs("balancer").stdout == "off\n"
    assert dibs("balancer", "on").stdout == "on\n"
    assert dibs.json("balancer") == {"balancer": True}


def test_a_cancelled_move_exits_1_and_leaves_the_range_where_it_was(dibs):
    assert dibs.json("move", "--cancel", exits=1) == {"cancelled": False}
    assert "nothing to cancel" in dibs("move", "--cancel", exits=1).stderr
    with dibs.running("--json", *SLOW_MOVE) as process:
        wait_for_move(dibs)
        assert f"Moving {FIRST} from shard 0 to 1" in dibs("ranges").stdout
        dibs("move", "--cancel")
        printed, complaints = process.communicate(timeout=PATIENCE_S)
    assert (process.returncode, json.loads(printed)["state"]) == (1, "cancelled")
    assert b"was cancelled" in complaints
    assert layout(dibs) == [(FIRST, 0), (HALF, 1)]


def test_no_wait_returns_while_the_job_goes_on(dibs):
    job = keys(dibs(*SLOW_MOVE, "--no-wait").stdout)["job"]
    wait_for_move(dibs)
    assert keys(dibs("jobs", job).stdout)["state"] == "running"


def test_the_rate_holds_for_names_that_were_only_just_claimed(daemon):
    dibs = Cli(daemon)
    dibs("claim", "--file", "-", "one", input=LINES)
    job = str(dibs.json(*SLOW_MOVE, "--no-wait")["job"])
    wait_until(lambda: (dibs.json("jobs", job)["move"] or {}).get("copied"), "the first record")
    assert dibs.json("jobs", job)["move"]["copied"] < NAMES / 4


@pytest.mark.parametrize("columns", [80, 60])
def test_a_terminal_sees_progress_that_fits_and_is_wiped(dibs, columns):
    with Terminal(columns=columns) as terminal, dibs.running(*SLOW_MOVE, stderr=terminal.fd):
        terminal.read_until(f"{FIRST} from shard 0 to 1: copying".encode())
        dibs("move", "--cancel")
        *lines, wipe, complaint, end = terminal.read_to_end().split(b"\r")
    assert max(map(len, lines)) == len(wipe) < columns
    assert (wipe.strip(), complaint[:10], end) == (b"", b"dibs: job ", b"\n")


def test_ctrl_c_leaves_the_job_running_and_says_so(dibs):
    with (
        Terminal() as terminal,
        dibs.running(*SLOW_MOVE, stderr=terminal.fd, preexec_fn=hear_interrupts) as process,
    ):
        terminal.read_until(b"copying")
        process.send_signal(signal.SIGINT)
        assert b"goes on" in terminal.read_to_end()
        assert process.wait(PATIENCE_S) == -signal.SIGINT
    assert dibs.json("jobs")["jobs"][-1]["state"] == "running"


def test_a_job_that_a_restart_forgot_is_not_taken_for_another(daemon, dibs):  # P4
    with (
        Terminal() as terminal,
        dibs.running("--json", "--timeout", "5m", *SLOW_MOVE, stderr=terminal.fd) as process,
    ):
        terminal.read_until(b"copying")
        process.send_signal(signal.SIGSTOP)
        daemon.restart()
        for _ in range(2):
            dibs("move", HALF, "--to", "1")
        process.send_signal(signal.SIGCONT)
        assert b"lost track" in terminal.read_to_end()
        assert process.wait(PATIENCE_S) == 3
        assert json.load(process.stdout)["error"] == "UNAVAILABLE"


def test_a_wrong_request_exits_2_and_queues_nothing(dibs):
    for arguments, cause in [
        (["split"], "usage: dibs split START"),
        (["split", "xyz"], "hex"),
        (["split", "0" * 17], "hex"),
        (["merge", FIRST], "shard"),
        (["move", FIRST], "usage: dibs move START --to NODE/SHARD"),
        (["move", "123", "--to", "1"], "range"),
        (["move", FIRST, "--to", "9"], "shard"),
        (["move", FIRST, "--to", str(2**32 + 1)], "shard"),
        (["move", FIRST, "--to", "1/1"], "no node 1"),
        *((["move", FIRST, "--to", to], "NODE/SHARD") for to in ("", "0/", "/1", "0/0/1", "-1")),
        (["move", FIRST, "--to", "1", "--rate", "0"], "--rate must be"),
        (["move", FIRST, "--cancel"], "usage: dibs move --cancel"),
        (["move", "--cancel", "--to", "1"], "--to does not go"),
        (["move", FIRST, "--to", "1", "--dry-run"], "--dry-run does not go"),
        (["balancer", "maybe"], "off"),
        (["jobs", "999"], "job"),
        (["where", "a\tb"], "control"),
        (["dedicate", "alice", "-n", "nowhere"], "nowhere"),
    ]:
        assert cause in dibs.json(*arguments, exits=2)["message"], arguments
    assert [job["kind"] for job in dibs.json("jobs")["jobs"]] == ["audit"]
