"""`dibs top`, under a load that never lets up."""

import os
import threading
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.cli import Cli
from harness.load import Load, run_all
from harness.terminal import Terminal
from harness.waiting import PATIENCE_S, wait_until

HOT = "李雷" * 14
TENANT = "default/a\u202eb"
HOME, PAGE_END = b"\x1b[H", b"\x1b[J"


def keep_loading(daemon, stop):
    cool = [("CLAIM", "default", f"name-{i}", "one") for i in range(20)]
    load = Load((cool + [("CLAIM", TENANT, HOT, "late")] * 30) * 40)
    while not stop.wait(0.02):
        run_all(daemon, [load])


def hottest(dibs):
    return [each["name"] for each in dibs.json("top")["names"][:1]]


@pytest.fixture
def dibs(daemon):
    cli = Cli(daemon)
    cli("balancer", "off")
    Cli(daemon, TENANT)("claim", HOT, "first")
    stop = threading.Event()
    with ThreadPoolExecutor(1) as thread:
        loading = thread.submit(keep_loading, daemon, stop)
        try:
            wait_until(lambda: hottest(cli) == [HOT], "a second of load")
            yield cli
        finally:
            stop.set()
        loading.result()


def tables(page):
    title, *rest = page.split("\n\n")
    parsed = [list(map(str.split, table.splitlines())) for table in rest]
    return title, [[dict(zip(head, row, strict=False)) for row in rows] for head, *rows in parsed]


def width(line):
    return sum(1 + (unicodedata.east_asian_width(c) == "W") for c in line)


def test_a_pipe_gets_one_page_with_the_busiest_first(dibs):
    page = dibs("top").stdout
    title, (shards, ranges, names) = tables(page)
    total = sum(int(shard["requests"]) for shard in shards)
    assert title.startswith(f"{total} requests in the last ")
    assert [shard["shard"] for shard in shards] == ["0", "1"]
    assert ranges[0]["start"] == dibs.json("-n", TENANT, "where", HOT)["start"]
    assert int(ranges[0]["refusals"]) > 0
    assert (names[0]["namespace"], names[0]["name"]) == (r"default/a\u{202e}b", HOT)
    assert page.replace("\n", "").isprintable()


def test_a_terminal_gets_page_after_page_that_fit_it(dibs):
    environment = os.environ | {"TERM": "xterm"}
    with (
        Terminal(rows=14, columns=70) as terminal,
        dibs.running("top", stdout=terminal.fd, env=environment),
    ):
        while terminal.shown.count(PAGE_END) < 2:
            assert terminal.read()
    for drawn in terminal.shown.split(PAGE_END)[:2]:
        assert drawn.startswith(HOME)
        lines = drawn.removeprefix(HOME).decode().split("\x1b[K\r\n")
        assert "".join(lines).isprintable()
        assert len(lines) <= 14
        assert max(map(width, lines)) < 70
        _, (_, ranges, names) = tables("\n".join(lines))
        assert ranges
        assert HOT.startswith(names[0]["name"])


@pytest.mark.parametrize(
    ("options", "kind"), [(["--once"], "xterm"), (["--json"], "xterm"), ([], "dumb")]
)
def test_a_terminal_can_get_one_plain_page(daemon, options, kind):
    environment = os.environ | {"TERM": kind}
    with (
        Terminal() as terminal,
        Cli(daemon).running("top", *options, stdout=terminal.fd, env=environment) as process,
    ):
        shown = terminal.read_to_end()
        assert process.wait(PATIENCE_S) == 0
    assert b"p99_us" in shown
    assert b"\x1b" not in shown


def test_a_live_page_does_not_outlast_the_daemon(daemon):
    options = {"env": os.environ | {"TERM": "xterm"}}
    with (
        Terminal() as terminal,
        Cli(daemon).running("top", "--timeout", "1s", stdout=terminal.fd, **options) as top,
    ):
        terminal.read_until(PAGE_END)
        daemon.stop()
        terminal.read_to_end()
        assert top.wait(PATIENCE_S) == 3
        assert daemon.address.encode() in top.stderr.read()
