"""The dibs command line. Every run that could connect names a daemon that the test started."""

import codecs
import json
import os
import re

import pytest

from harness.cli import Cli
from harness.daemon import program, run
from harness.ids import DEFAULT, now_ms, rising
from harness.terminal import Terminal
from harness.waiting import PATIENCE_S, wait_until

NAMES = ["alice", "Zoë", "李雷", "ann lee", "𠮷田"]


@pytest.fixture
def dibs(shared_daemon, ns):
    return Cli(shared_daemon, ns)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "names.txt"
        path.write_bytes(content)
        return path

    return save


def totals(granted=0, taken=0, refused=0):
    return {"granted": granted, "taken": taken, "refused": refused}


def numbered(first, end):
    return "".join(f"name-{i}\n" for i in range(first, end)).encode()


def test_a_name_is_claimed_shown_and_released(dibs):
    id_ = dibs("claim", "Alice", "one").stdout.strip()
    assert dibs.json("claim", "Alice", "one") == {"ok": True, "id": id_}  # P3
    assert dibs("owner", "alice").stdout == "one\n"
    record = {"name": "Alice", "owner": "one", "id": id_, "state": "claimed"}
    assert dibs.json("lookup", "ALICE") == {"ok": True} | record
    assert dict(map(str.split, dibs("lookup", "ALICE").stdout.splitlines())) == record
    dibs("release", "alice", "one", "--id", str(int(id_) + 1), exits=1)
    assert dibs("release", "alice", "one", "--id", id_).stdout == ""
    dibs("owner", "alice", exits=1)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["claim", "ALICE", "two"], "claimed"),
        (["release", "alice", "two"], "not-holder"),
        (["owner", "bob"], "not-claimed"),
        (["lookup", "bob"], "not-claimed"),
    ],
)
def test_a_no_exits_1_with_its_reason(dibs, arguments, reason):
    dibs("claim", "alice", "one")
    result = dibs(*arguments, exits=1)
    assert result.stdout == ""
    assert arguments[1] in result.stderr
    assert dibs.json(*arguments, exits=1) == {"ok": False, "reason": reason}


def test_available_is_yes_only_if_every_name_is(dibs):
    dibs("claim", "bob", "one")
    assert dibs("available", "al", "BOB", exits=1).stdout == "yes\tal\nno\tBOB\n"
    assert dibs.json("available", "al", "cy") == {
        "ok": True,
        "names": ["al", "cy"],
        "available": [True, True],
    }


def test_ids_rise_and_are_strings_in_json(dibs):
    first = dibs("id").stdout.strip()
    ids = dibs.json("id", "1000", "--after", first)["ids"]
    assert [type(id_) for id_ in ids] == [str] * 1000
    assert rising([int(first), *map(int, ids)])
    assert dibs.json("id", "decode", first)["unix_ms"] == DEFAULT.unix_ms(int(first))
    dibs("id", "--after", str(DEFAULT.first_id(now_ms() + 3_600_000)), exits=2)


@pytest.mark.parametrize(
    ("arguments", "parts"),
    [
        ("1541815603606036480 --epoch 1288834974657", (1656432460105, 378, 0)),
        ("175928847299117063 --epoch 1420070400000", (1462015105796, 32, 7)),
        (f"{2**64 - 1} --epoch 0 --bits 42,6,16", (2**42 - 1, 63, 65535)),
    ],
)
def test_id_decode_reads_other_snowflake_spaces(dibs, arguments, parts):
    decoded = dibs.json("id", "decode", *arguments.split())
    assert (decoded["unix_ms"], decoded["worker"], decoded["sequence"]) == parts


def test_id_decode_shows_the_time_in_utc(dibs):
    result = dibs("id", "decode", str(5 << 22), env=os.environ | {"TZ": "JST-9"})
    assert "2026-01-01T00:00:00.005Z" in result.stdout


def test_status_and_clock_accept_count_the_names(daemon):
    dibs = Cli(daemon)
    dibs("claim", "alice", "one")
    for command in (["status"], ["clock", "accept"]):
        report = dibs.json(*command)
        assert (report["names"], report["reservations"], report["partial"]) == (1, 0, False)
    table = dibs("status").stdout
    assert ["names", "1"] in map(str.split, table.splitlines())
    assert table.count("state=serving") == 2


def test_options_go_anywhere_and_end_at_two_dashes(shared_daemon, ns, dibs):
    arguments = ["claim", "--server", shared_daemon.address, "--json", f"-n{ns}", "--", "-h", "--x"]
    result = run(program("dibs"), *arguments, env=os.environ | {"POSIXLY_CORRECT": "1"})
    assert json.loads(result.stdout)["ok"]
    assert json.loads(dibs("--json", "owner", "--", "-h").stdout)["owner"] == "--x"
    assert dibs("claim", "help", "decode").stdout.strip().isdigit()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["frobnicate"], "not a command"),
        (["clock"], "clock accept"),
        (["claim", "alice"], "usage: dibs claim NAME OWNER"),
        (["claim", "ann", "lee", "one"], "usage: dibs claim NAME OWNER"),
        (["claim", "-x", "one"], "put -- before"),
        (["claim", "a\tb", "one"], "control character"),
        (["claim", "alice", "o" * 129], "128"),
        (["claim", "alice", "one", "--id", "5"], "--id does not go"),
        (["claim", "alice", "one", "--each"], "--each does not go"),
        (["claim", "--file", "/nonexistent/names", "one"], "No such file"),
        (["claim", "--file", "-"], "usage: dibs claim --file FILE OWNER"),
        (["release", "alice", "one", "--id", "0"], "--id must be"),
        (["release", "alice", "one", "--id="], "--id must be"),
        (["reserve", "alice", "one"], "usage: dibs reserve NAME OWNER --ttl TIME"),
        (["reserve", "alice", "one", "--ttl", "15"], "--ttl must be a time"),
        (["reserve", "alice", "one", "--ttl", "0"], "--ttl must be a time"),
        (["confirm", "alice", "one", "--client", "c"], "--client does not go"),
        (["lookup", "alice", "--force"], "--force does not go"),
        (["swap", "a", "b", "c", "one"], "usage: dibs swap OLD NEW OWNER"),
        (["claim-suffix", "ann", "one", "--digits", "x"], "--digits must be"),
        (["mclaim", "one", "default", "alice"], "--namespace does not go"),
        (["namespace"], "'namespace create' or 'namespace set'"),
        (["available"], "usage: dibs available NAME..."),
        (["available", *map(str, range(1025))], "at most 1024"),
        (["id", "0"], "COUNT must be"),
        (["id", "65537"], "65"),
        (["id", "decode", "12x"], "ID must be"),
        (["id", "decode", str(2**63)], "63 bits"),
        (["id", "decode", "1", "--bits", "41,10"], "three numbers"),
        (["id", "decode", "1", "--epoch", str(2**64 - 1)], "9999"),
        (["status", "--timeout", "soon"], "500ms"),
        (["status", "--timeout"], "--timeout takes a value"),
        (["status", "-n", "again"], "given twice"),
    ],
)
def test_a_wrong_request_exits_2_with_its_cause(dibs, arguments, cause):
    result = dibs(*arguments, exits=2)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert cause in result.stderr
    assert cause in dibs.json(*arguments, exits=2)["message"]


def test_help_covers_every_command(shared_daemon):
    dibs = Cli(shared_daemon, None)
    overview = dibs("--help").stdout
    assert dibs(exits=2).stderr == dibs("help").stdout == overview
    usages = re.findall(r"^  (\w.*?)(?:  |$)", overview, re.MULTILINE)
    assert {"claim --file FILE OWNER", "id [COUNT]", "id decode ID", "clock accept"} < set(usages)
    for usage in usages:
        assert f"Usage: dibs {usage}\n" in dibs(usage.split()[0], "--help").stdout
    assert "--rate N" in dibs("move", "--help").stdout
    assert "--id ID" in dibs("help", "release").stdout
    assert "--preset" in dibs("namespace", "--help").stdout
    assert "--preset" not in dibs("namespace", "set", "--help").stdout


def test_no_daemon_is_not_a_no(daemon):  # P4
    daemon.stop()
    result = Cli(daemon)("--json", "--timeout", "200ms", "claim", "alice", "one", exits=3)
    assert json.loads(result.stdout)["error"] == "TRYAGAIN"
    assert daemon.address in result.stderr
    assert "nothing changed" in result.stderr


def test_hostile_text_stays_text(dibs):
    owner = b"\x1b[2J\n\xff\\\xc2\x9b\xe2\x80\xae\xc3\xa9"
    dibs("claim", "a\u200db", owner)
    assert dibs("owner", "ab").stdout == r"\x1b[2J\x0a\xff\\\u{009b}\u{202e}é" + "\n"
    assert r"a\u{200d}b" in dibs("lookup", "ab").stdout
    printed = dibs("--json", "lookup", "ab").stdout
    assert printed.isascii()
    assert json.loads(printed)["owner"] == owner.decode(errors="replace")
    assert json.loads(printed)["owner_hex"] == owner.hex()
    for arguments, exits in [
        (["owner", owner], 1),
        (["available", owner], 1),
        ([owner], 2),
        ([b"--" + owner], 2),
        (["claim", "--file", owner, "one"], 2),
    ]:
        result = dibs(*arguments, exits=exits)
        assert (result.stdout + result.stderr).replace("\t", "").removesuffix("\n").isprintable()
        dibs.json(*arguments, exits=exits)


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
@pytest.mark.parametrize("arguments", [["id"], ["id", "65536"], ["--json", "status"], ["--help"]])
def test_a_failed_write_is_an_error(dibs, arguments, redirection):
    result = run("sh", "-c", f'"$@" {redirection}', "sh", *dibs.command, *arguments)
    assert result.returncode == 3
    assert "cannot write to standard output" in result.stderr


def test_a_closed_output_is_no_error_if_there_is_nothing_to_say(dibs):
    dibs("claim", "alice", "one")
    assert (
        run("sh", "-c", '"$@" >&-', "sh", *dibs.command, "release", "alice", "one").returncode == 0
    )


def test_a_file_stops_when_nobody_reads_its_rows(dibs, saved):
    with dibs.running("claim", "--each", "--file", saved(numbered(0, 100_000)), "one") as process:
        process.stdout.close()
        assert process.wait(PATIENCE_S) == 3
    dibs("available", "name-99999")


@pytest.mark.parametrize(
    "content",
    [
        pytest.param("\n".join(NAMES).encode(), id="no-final-newline"),
        pytest.param("\r\n".join([*NAMES, ""]).encode("utf-8-sig"), id="bom-crlf"),
        pytest.param("\r".join([*NAMES, ""]).encode(), id="cr"),
        pytest.param("\n\n \t\r\n".join(["", *NAMES, ""]).encode(), id="blank-lines"),
        *(
            pytest.param(("\ufeff" + "\r\n".join(NAMES)).encode(encoding), id=encoding)
            for encoding in ("utf-16-le", "utf-16-be", "utf-32-le")
        ),
    ],
)
def test_a_file_is_read_as_people_save_it(dibs, saved, content):
    assert dibs.json("claim", "--file", saved(content), "one") == totals(granted=len(NAMES))
    assert [dibs.json("lookup", name)["name"] for name in NAMES] == NAMES


def test_characters_and_line_ends_may_straddle_reads(dibs, saved):
    names = [f"𠮷{i}" for i in range(30_000)]
    for encoding in ("utf-8", "utf-16"):
        path = saved("\r\n".join(names).encode(encoding))
        rows = [
            row.split("\t")
            for row in dibs("claim", "--each", "--file", path, "one").stdout.splitlines()
        ]
        assert {int(row[0]): row[3] for row in rows} == dict(enumerate(names, 1))


def test_refused_lines_are_reported_by_number_and_spoil_no_other(dibs, saved):
    dibs("claim", "bob", "two")
    lines = [b"alice", b"", b"Ren\xe9e", b"BOB", b"\x1b[2J", b"x" * 200_000, b"a\0", b"zoe"]
    path = saved(b"\r\n".join(lines))
    result = dibs("claim", "--file", path, "one", "--json", "--each", exits=2)
    *rows, summary = map(json.loads, result.stdout.splitlines())
    assert summary == totals(granted=2, taken=1, refused=4)
    by_line = {row["line"]: row for row in rows}
    assert by_line[4] == {"line": 4, "result": "taken", "name": "BOB"}
    assert by_line[8]["id"] == dibs.json("lookup", "zoe")["id"]
    for line, cause in {3: "UTF-8", 5: "control", 6: "1024 bytes", 7: "UTF-16"}.items():
        [report] = (text for text in result.stderr.splitlines() if f"{path}:{line}: " in text)
        assert cause in report
        assert report.isprintable()


def test_broken_utf16_is_refused_and_not_claimed_as_something_else(dibs, saved):
    text = "alice\na\ud800b\nbob\ncy".encode("utf-16-le", "surrogatepass")
    path = saved(codecs.BOM_UTF16_LE + text[:-1])
    assert dibs.json("claim", "--file", path, "one", exits=2) == totals(granted=2, refused=2)


def test_a_file_exits_1_if_a_name_is_taken_and_0_if_it_is_empty(dibs):
    dibs("claim", "bob", "two")
    result = dibs("claim", "--file", "-", "one", input="alice\nbob\nALICE\n", exits=1)
    assert result.stdout.split() == ["granted", "2", "taken", "1", "refused", "0"]
    assert result.stderr == ""
    assert dibs.json("claim", "--file", "-", "one", input="") == totals()


def test_an_error_that_every_line_would_meet_is_told_once(shared_daemon, saved):
    path = saved(numbered(0, 20_000))
    result = Cli(shared_daemon, "nowhere")("--json", "claim", "--file", path, "one", exits=2)
    assert json.loads(result.stdout)["error"] == "NONAMESPACE"
    assert result.stderr.count("\n") == 1


def test_a_slow_pipe_holds_up_no_line_that_has_come(dibs):
    with dibs.running("claim", "--each", "--file", "-", "one", bufsize=0) as process:
        for byte in "a\n".encode("utf-16"):
            process.stdin.write(bytes([byte]))
        assert process.stdout.readline().split()[1::2] == [b"granted", b"a"]
        process.stdin.close()
        assert process.wait(PATIENCE_S) == 0


def test_a_terminal_sees_progress_that_is_wiped_at_the_end(dibs, saved):
    path = saved(numbered(0, 10))
    with (
        Terminal() as terminal,
        dibs.running("claim", "--file", path, "one", stderr=terminal.fd) as process,
    ):
        *_, last, wipe, end = terminal.read_to_end().split(b"\r")
        assert process.wait(PATIENCE_S) == 0
    assert b"granted" in last
    assert (wipe, end) == (b" " * len(last), b"")


def test_a_file_rides_out_a_restart(daemon, saved):  # P2, P3
    count = 200_000
    path = saved(numbered(0, count))
    arguments = ["claim", "--json", "--each", "--file", path, "one", "--timeout", "5m"]
    with Cli(daemon).running(*arguments) as process:
        # It cannot finish before its rows are read, so the restart comes part-way.
        wait_until(lambda: daemon.status()["names"], "the first claims")
        daemon.restart()
        printed, complaints = process.communicate(timeout=PATIENCE_S)
    assert (process.returncode, complaints) == (0, b"")
    *rows, summary = map(json.loads, printed.splitlines())
    assert summary == totals(granted=count)
    assert len({row["id"] for row in rows}) == daemon.status()["names"] == count


def test_a_file_that_cannot_finish_says_so(daemon):  # P4
    with Cli(daemon).running("claim", "--json", "--file", "-", "one", "--timeout", "2s") as process:
        process.stdin.write(b"alice\n")
        process.stdin.flush()
        wait_until(lambda: daemon.status()["names"], "the first claim")
        daemon.stop()
        printed, complaints = process.communicate(b"bob\n", timeout=PATIENCE_S)
    assert process.returncode == 3
    assert json.loads(printed).items() > (totals(granted=1) | {"unanswered": 1}).items()
    assert b"stopped at line 2" in complaints
