"""/metrics, /healthz and /readyz, and the alerts that are built on them."""

import ctypes
import os
import re
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest

from harness.cli import Cli
from harness.daemon import run
from harness.load import Load, ask
from harness.requests import HOUR_MS, document
from harness.waiting import wait_until
from harness.web import Web

ROOT = Path(__file__).parents[2]
ALERTS = ROOT / "monitoring/alerts.yml"
MANUAL = (ROOT / "docs/monitoring.md").read_text()
PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207
WAIT_FOR_THREADS = 0x40000000


@pytest.fixture
def web(idle_daemon):
    return Web(idle_daemon)


def claims(count, owner="one"):
    return [("CLAIM", "default", n, owner) for n in range(count)]


def assert_promtool_passes(*arguments, **options):
    result = run(
        shutil.which("promtool") or ROOT / "build-promtool/promtool", *arguments, **options
    )
    assert result.returncode == 0, result.stdout + result.stderr


@contextmanager
def last_reactor_frozen(daemon):
    """Stops that one thread, as a debugger would."""
    threads = Path(f"/proc/{daemon.pid}/task").iterdir()
    thread = max(int(t.name) for t in threads if (t / "comm").read_text() == "dibs-reactor\n")
    ptrace = ctypes.CDLL(None).ptrace
    if ptrace(PTRACE_SEIZE, thread, None, None) != 0:
        pytest.skip("ptrace is not allowed")
    ptrace(PTRACE_INTERRUPT, thread, None, None)
    os.waitpid(thread, WAIT_FOR_THREADS)
    try:
        yield
    finally:
        ptrace(PTRACE_DETACH, thread, None, None)


def test_a_scrape_passes_promtool_and_agrees_with_the_manual_and_the_alerts(web):
    Cli(web.daemon)("audit")
    web.wait_for("dibs_audit_findings", 0)
    text = web.get("/metrics").text
    assert_promtool_passes("check", "metrics", input=text)
    declared = dict(re.findall(r"^# TYPE (\w+) (\w+)", text, re.MULTILINE))
    assert dict(re.findall(r"^\| `(dibs_\w+)` \| (\w+)", MANUAL, re.MULTILINE)) == declared
    sampled = set(re.findall(r"^\w+", text, re.MULTILINE))
    assert {re.sub(r"_(bucket|sum|count)$", "", name) for name in sampled} == set(declared)
    assert set(re.findall(r"dibs_\w+", ALERTS.read_text())) <= sampled


def test_each_alert_is_tested_and_has_a_runbook_entry():
    tests = ALERTS.with_name("alerts_test.yml")
    assert_promtool_passes("test", "rules", tests)
    alerts = set(re.findall(r"- alert: (\w+)", ALERTS.read_text()))
    assert set(re.findall(r"alertname: (\w+)", tests.read_text())) == alerts
    assert set(re.findall(r"^\| `(Dibs\w+)`", MANUAL, re.MULTILINE)) == alerts


def test_requests_refusals_errors_and_latency_are_counted_exactly(web):
    daemon = web.daemon
    ask(daemon, [*claims(300), *claims(20, "two"), ("NEXTID",)])
    daemon.call("CLOSE")
    ask(daemon, [("CLAIM", "default", f"fresh-{n}", "one") for n in range(7)])
    samples = web.scrape()
    assert samples.total("dibs_requests_total") == 328
    assert samples.total("dibs_refusals_total") == 20
    assert samples.total("dibs_errors_total") == samples.total("dibs_failures_total") == 7
    assert samples["dibs_names"] == samples.total("dibs_shard_names") == 300
    assert samples["dibs_closed"] == 1
    for shard in ('{shard="0"', '{shard="1"'):
        start = f"dibs_request_duration_seconds_bucket{shard}"
        buckets = [value for key, value in samples.items() if key.startswith(start)]
        assert buckets == sorted(buckets)
        assert 0 < buckets[-1] == samples[f"dibs_requests_total{shard}}}"]
        assert samples[f"dibs_request_duration_seconds_sum{shard}}}"] > 0
    assert samples.total("dibs_journal_write_seconds_total") > 0
    writes = samples.total("dibs_journal_writes_total")
    assert samples.total("dibs_journal_written_bytes_total") >= 4096 * writes > 0
    assert 0 < samples["dibs_disk_free_bytes"] < samples["dibs_disk_size_bytes"]
    assert samples.total("dibs_stored_bytes") > 0
    assert samples["dibs_memory_resident_bytes"] > 1 << 20
    assert samples["dibs_id_epoch_left_seconds"] // 86400 == pytest.approx(
        daemon.status()["id"]["days_left"], abs=1
    )
    daemon.assert_within_budget()


def test_reservations_are_counted_by_how_they_end(web):
    ask(web.daemon, [("RESERVE", "default", n, "one", HOUR_MS if n else 1) for n in range(10)])
    ask(web.daemon, [("CONFIRM" if n < 4 else "CANCEL", "default", n, "one") for n in range(1, 6)])
    samples = web.wait_for("dibs_reservations", 4)
    ended = [
        sum(value for key, value in samples.items() if f'how="{how}"' in key)
        for how in ("confirmed", "cancelled", "expired")
    ]
    assert ended == [3, 2, 1]


def test_a_clock_that_steps_back_or_leaps_shows(clock, web):
    assert web.scrape().total("dibs_clock_steps_back_total") == 0  # each shard has read the clock
    clock.offset(-60)
    web.wait_for("dibs_clock_steps_back_total", 2)
    clock.offset(3600)
    wait_until(lambda: web.scrape()["dibs_clock_held_leap_seconds"] > 3500, "the leap to show")


def test_no_counter_falls_and_none_is_lost_while_ranges_split_move_and_merge(web):
    daemon = web.daemon
    last = web.scrape()
    sent = 0
    for order in [("SPLIT", "0"), ("MERGE", "0"), ("MOVE", "0", 1), ("MOVE", "0", 0)]:
        job = document(daemon.call(*order))["job"]
        while (state := document(daemon.call("JOBS", job))["state"]) in ("queued", "running"):
            load = Load(("CLAIM", "default", sent + n, "one") for n in range(200))
            load.start(daemon)
            samples = web.scrape()
            sent += len(load.replies())
            counters = [key for key in last if re.search("_total|_bucket|_sum", key)]
            assert [key for key in counters if samples[key] < last[key]] == []
            last = samples
        assert state == "done"
    samples = web.wait_for("dibs_moves_total", 2)
    assert samples.total("dibs_requests_total") == samples["dibs_names"] == sent
    moves = [job["move"] for job in document(daemon.call("JOBS"))["jobs"] if job["move"]]
    for side in ("source", "target"):
        granted = sum(move[f"{side}_claims"] for move in moves)
        assert samples[f'dibs_move_claims_total{{side="{side}"}}'] == granted
    assert samples['dibs_moves_total{how="done"}'] == 2


def test_a_shard_out_of_service_is_alive_but_not_ready(daemon):
    """P7"""
    daemon.stop()
    (daemon.data / "journal/shard-0.a").unlink()
    web = Web(daemon)
    assert web.get("/healthz").status == 200
    ready = web.get("/readyz")
    assert (ready.status, ready.text) == (503, "shard 0 is out-of-service\n")
    failed = sum(not isinstance(reply, str) for reply in ask(daemon, claims(50)))
    samples = web.scrape()
    assert [samples[f'dibs_shard_up{{shard="{n}"}}'] for n in (0, 1)] == [0, 1]
    assert samples['dibs_failures_total{shard="0"}'] == failed > 0
    assert samples["dibs_partial"] == 1
    assert 'dibs_shard_names{shard="0"}' not in samples
    assert "shard-0.a" not in web.get("/status.json").text


def test_what_an_audit_finds_shows(daemon):
    ask(daemon, claims(20_000))
    Cli(daemon)("audit")  # which spills
    daemon.stop()
    size, largest = max((path.stat().st_size, path) for path in daemon.data.glob("rocksdb/*.sst"))
    with largest.open("r+b") as file:
        file.seek(size // 2)
        file.write(b"damage")
    web = Web(daemon)
    Cli(daemon)("audit", exits=1)
    samples = web.wait_for("dibs_audit_findings", 1)
    assert samples['dibs_audit_findings{kind="damaged"}'] == samples["dibs_audit_partial"] == 1


def test_a_stuck_reactor_shows_and_the_port_goes_on_answering(web):
    assert [web.get(path).text for path in ("/healthz", "/readyz")] == ["ok\n"] * 2
    with last_reactor_frozen(web.daemon):
        samples = web.scrape()
        [stuck] = [n for n in (0, 1) if samples[f'dibs_shard_up{{shard="{n}"}}'] == 0]
        assert (samples["dibs_partial"], samples["dibs_steward_up"]) == (1, 0)
        assert f'dibs_requests_total{{shard="{stuck}"}}' not in samples
        health = web.get("/healthz")
        assert (health.status, health.text) == (503, f"shard {stuck} is silent\n")
        assert web.view()["shards"][stuck]["state"] == "silent"
    web.wait_for("dibs_steward_up", 1)
    assert web.get("/readyz").status == 200
