"""After PURGE, what was erased is in no file of the store."""

from harness.daemon import Daemon
from harness.load import Load, ask
from harness.requests import HOUR_MS, counted, create_namespace, document
from harness.upkeep import export, files_with, run_job, try_job
from harness.waiting import wait_until

ERASED = "zqxerased"  # in each name, owner, client and key that is to go


def leave_traces(daemon: Daemon, tag: str) -> list[tuple[str, str, str]]:
    """Stores names in every way there is, and gives what ERASE needs for each."""
    name, owner = f"{ERASED}{tag}", f"{ERASED}-owner-{tag}"
    pair = [f"{name}pair{n}" for n in range(4)]
    replies = daemon.connect().pipeline(
        [
            ("CLAIM", "default", f"{name}claimed", owner),
            ("RESERVE", "default", f"{name}reserved", owner, HOUR_MS, "CLIENT", name),
            ("RESERVE", "default", f"{name}keyed", owner, HOUR_MS, "KEY", name),
            ("CONFIRM", "default", f"{name}keyed", owner),
            ("CLAIM", "users/acme", f"{name}guarded", owner),
            ("CLAIM", "users", f"{name}cooling", owner),
            ("RELEASE", "users", f"{name}cooling", owner),
            ("MRESERVE", owner, HOUR_MS, *counted("default", pair), "KEY", name),
            ("CLAIMSUFFIX", "default", f"{name}stem", owner),
        ]
    )
    plain = [f"{name}claimed", f"{name}reserved", f"{name}keyed", *pair, replies[-1][0]]
    return [
        *(("default", each, owner) for each in plain),
        ("users/acme", f"{name}guarded", owner),
        ("users", f"{name}cooling", owner),
    ]


def erase(daemon: Daemon, traces: list[tuple[str, str, str]]) -> None:
    assert ask(daemon, (("ERASE", *trace) for trace in traces)) == [1] * len(traces)


def test_erased_names_and_owners_are_in_no_file(daemon: Daemon) -> None:
    create_namespace(daemon, "users", cool_down="1h", look_alike="on")
    ask(daemon, (("RESERVE", "default", f"kept{n}", "keeper", HOUR_MS) for n in range(500)))
    traces = leave_traces(daemon, "moved")
    run_job(daemon, "MOVE", "0", 1)
    run_job(daemon, "SPLIT", "0")
    run_job(daemon, "MOVE", "0", 0)
    traces += leave_traces(daemon, "spilled")
    kept = export(daemon, owner="keeper")
    traces += leave_traces(daemon, "fresh")
    erase(daemon, traces)
    assert {path.split("/")[0] for path in files_with(daemon.data, ERASED)} == {
        "journal",
        "rocksdb",
    }

    assert run_job(daemon, "PURGE")["kind"] == "purge"
    assert files_with(daemon.data, ERASED) == []
    daemon.restart()
    assert export(daemon) == kept
    assert files_with(daemon.data, ERASED) == []
    audit = run_job(daemon, "AUDIT")["audit"]
    assert (audit["reservations"], audit["miscounted"]) == (500, 0)


def test_a_manifest_forgets_a_name_that_was_the_edge_of_a_file(daemon: Daemon) -> None:
    for attempt in range(2):
        trace = ("default", f"{ERASED}{attempt}", "owner")
        daemon.call("CLAIM", *trace)
        export(daemon)
        erase(daemon, [trace])
        assert any("MANIFEST" in path for path in files_with(daemon.data, ERASED))
        run_job(daemon, "PURGE")
        assert files_with(daemon.data, ERASED) == []


def test_a_purge_under_load_and_beside_an_audit_loses_nothing(daemon: Daemon) -> None:
    create_namespace(daemon, "users", cool_down="1h", look_alike="on")
    traces = leave_traces(daemon, "early")
    load = Load(("CLAIM", "default", n, "owner") for n in range(60_000))
    load.start(daemon)
    audit = document(daemon.call("AUDIT"))
    erase(daemon, traces)
    run_job(daemon, "PURGE")
    ids = load.replies()
    assert files_with(daemon.data, ERASED) == []
    assert try_job(daemon, "JOBS", audit["job"])["audit"]["miscounted"] == 0
    daemon.restart()
    assert ask(daemon, load.requests[::50]) == ids[::50]
    assert daemon.status()["names"] == load.count


def test_reservations_that_are_left_are_still_swept(clock, daemon: Daemon) -> None:
    ask(daemon, (("RESERVE", "default", n, "owner", HOUR_MS) for n in range(400)))
    export(daemon)
    erase(daemon, [("default", str(n), "owner") for n in range(0, 400, 2)])
    run_job(daemon, "PURGE")
    daemon.stop()
    clock.offset(2 * HOUR_MS / 1000)
    daemon.start()
    wait_until(lambda: daemon.status()["expired"] == 200, "the sweep")
