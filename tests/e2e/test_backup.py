"""Backups, `dibsd restore` and `dibsd check`."""

import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import pytest

from harness.daemon import SMALLEST, Daemon
from harness.ids import DEFAULT, now_ms
from harness.load import Load, ask, start_all, wait_for_bytes
from harness.requests import HOUR_MS, counted, create_namespace, document
from harness.upkeep import export, run_job, try_job
from harness.waiting import wait_until
from harness.wire import error_word


@pytest.fixture
def shelf(daemon: Daemon) -> Path:
    return daemon.data.with_name("backups")


@pytest.fixture
def restore(new_daemon):
    def restored(source: Path, **settings) -> Daemon:
        daemon = new_daemon(**settings)
        result = daemon.run("restore", "--data", daemon.data, "--from", source)
        assert result.returncode == 0, result.stderr
        daemon.start()
        return daemon

    return restored


def back_up(daemon: Daemon, shelf: Path):
    return run_job(daemon, "BACKUP", str(shelf))["backup"]


def claim_many(daemon: Daemon, stem: str, count: int) -> None:
    ask(daemon, (("CLAIM", "default", f"{stem}{n}", "owner") for n in range(count)))


def contents(manifest: Path) -> dict[str, Path]:
    files = json.loads(manifest.read_text())["files"]
    return {file["path"]: manifest.parent / "files" / file["content"] for file in files}


def flip(path: Path, offset: int) -> None:
    data = bytearray(path.read_bytes())
    data[offset] ^= 0x01
    path.write_bytes(data)


def refusal(daemon: Daemon, *arguments: str | Path) -> str:
    result = daemon.run(*arguments)
    assert result.returncode == 1, result
    return result.stderr


@pytest.mark.parametrize("reactors", [1, 3])
def test_a_restored_store_has_it_all_is_closed_and_issues_new_ids(daemon, shelf, restore, reactors):
    create_namespace(daemon, "users", look_alike="on")
    daemon.call("CLAIM", "users/acme", "PayPal", "first")
    claim_many(daemon, "spilled", 2000)
    run_job(daemon, "SPLIT", "0")
    run_job(daemon, "MOVE", "0", 1)
    daemon.call("RESERVE", "default", "journalled", "owner", HOUR_MS)
    back_up(daemon, shelf)
    records = export(daemon)
    daemon.call("CLAIM", "default", "lost", "owner")
    # P5: as far ahead as the lost store can have come
    last_id = int(daemon.call("NEXTID", "AFTER", DEFAULT.first_id(now_ms() + 9_990)))

    restored = restore(shelf, reactors=reactors, memory="128M")
    assert export(restored) == records
    assert restored.status()["closed"]
    assert restored.call("OWNER", "users/acme", "paypal") == "first"
    assert error_word(restored.call("CLAIM", "default", "lost", "thief")) == "TRYAGAIN"
    wait_until(lambda: all(restored.counters("names")), "each shard to have a range")
    restored.restart()
    restored.call("OPEN")
    assert restored.call("CLAIM", "users/acme", "p\u0430ypal", "second") is None
    ids = [int(each) for each in ask(restored, (("CLAIM", "default", n, "o") for n in range(200)))]
    assert min(ids) > last_id
    assert len({DEFAULT.worker(each) for each in ids}) == max(reactors, 2)


def test_backups_under_load_are_cut_between_sagas(daemon, shelf, restore):
    """P6"""

    def deal(owner: str):
        return ("MCLAIM", owner, *counted("default", [f"{owner}/{part}" for part in range(4)]))

    floors = []
    for turn in range(3):
        loads = [Load(deal(f"{turn}-{load}-{n}") for n in range(2500)) for load in range(2)]
        start_all(daemon, loads)
        wait_for_bytes(loads, 1000)
        floors.append(turn * 5000 + sum(load.received.count(b"*") for load in loads))
        back_up(daemon, shelf)
        assert all(isinstance(reply, list) for load in loads for reply in load.replies())

    for manifest, acknowledged in zip(sorted(shelf.glob("backup-*.json")), floors, strict=True):
        restored = restore(manifest, memory=SMALLEST)
        restored.wait_for_sagas()
        names_by_owner = Counter(record["owner"] for record in export(restored))
        assert set(names_by_owner.values()) == {4}
        assert len(names_by_owner) >= acknowledged


def test_backups_share_files_and_a_deleted_manifest_frees_its_own(daemon, shelf):
    claim_many(daemon, "early", 20_000)
    export(daemon)
    first = back_up(daemon, shelf)
    daemon.call("CLAIM", "default", "late", "owner")
    second = back_up(daemon, shelf)
    assert (first["id"], second["id"]) == (1, 2)
    assert second["copied_bytes"] < second["bytes"] / 4
    assert second["files"] == len(contents(shelf / "backup-000002.json"))

    run_job(daemon, "PURGE")
    for manifest in shelf.glob("backup-*.json"):
        manifest.rename(shelf / "backup-000007.json.new")  # as a crash would leave it
    back_up(daemon, shelf)
    assert set((shelf / "files").iterdir()) == set(contents(shelf / "backup-000001.json").values())
    assert "20001 names" in daemon.run("check", "--backup", shelf).stdout
    assert not (daemon.data / "backup.tmp").exists()


def test_a_backup_refuses_a_folder_that_is_not_its_own(daemon, new_daemon, shelf):
    def why_not(server: Daemon, folder: Path) -> str:
        job = try_job(server, "BACKUP", str(folder))
        assert job["state"] == "failed"
        return job["message"]

    assert error_word(daemon.call("BACKUP", "relative")) == "ERR"
    assert error_word(daemon.call("BACKUP", f"{shelf}\0")) == "ERR"
    assert "in the store" in why_not(daemon, daemon.data / "backups")
    assert "cannot make" in why_not(daemon, shelf / "no" / "\udcff")
    shelf.mkdir()
    (shelf / "notes.txt").write_text("mine")
    assert "notes.txt" in why_not(daemon, shelf)
    assert [path.name for path in shelf.iterdir()] == ["notes.txt"]
    (shelf / "notes.txt").unlink()

    back_up(daemon, shelf)
    other = new_daemon(memory=SMALLEST)
    other.init()
    other.start()
    assert "another store" in why_not(other, shelf)


def test_a_flipped_byte_in_a_backup_is_named_and_nothing_is_restored(daemon, shelf):
    create_namespace(daemon, "users", look_alike="on")
    claim_many(daemon, "name", 500)
    document(daemon.call("TOKENCREATE", "admin", json.dumps({"role": "admin"})))
    daemon.stop()
    tokens = (daemon.data / "tokens.json").rename(daemon.data.with_name("tokens.json"))
    daemon.start()
    shutil.copy(tokens, daemon.data)  # not loaded, so no login is needed
    back_up(daemon, shelf)
    manifest = shelf / "backup-000001.json"
    files = contents(manifest)
    assert {path.name for path in daemon.data.glob("*.json")} == {p for p in files if "/" not in p}

    target = daemon.data.with_name("restored")
    kinds = {path.strip("0123456789-").replace("0", ""): file for path, file in files.items()}
    for path in [manifest, *(file for file in kinds.values() if file.stat().st_size > 0)]:
        offset = path.read_bytes().index(b"content") if path == manifest else -1
        flip(path, offset)
        assert str(path) in refusal(daemon, "check", "--backup", shelf)
        assert str(path) in refusal(daemon, "restore", "--data", target, "--from", shelf)
        assert [each.name for each in target.glob("*")] in ([], ["lock"])
        flip(path, offset)

    files["map.json"].unlink()
    assert "map.json" in refusal(daemon, "check", "--backup", manifest)
    flip(files["store.json"], 0)
    back_up(daemon, shelf)  # which mends both
    assert daemon.run("check", "--backup", shelf).stdout.count("500 names") == 2


def test_restore_overwrites_nothing_and_half_of_one_is_no_store(daemon, new_daemon, shelf):
    back_up(daemon, shelf)
    assert "already holds" in refusal(daemon, "restore", "--data", daemon.data, "--from", shelf)
    assert "not empty" in refusal(daemon, "restore", "--data", shelf, "--from", shelf)

    # The restore waits for a pipe in place of a file, and is killed there.
    last = list(contents(shelf / "backup-000001.json").values())[-1]
    last.unlink()
    os.mkfifo(last)
    half = new_daemon(memory=SMALLEST)
    with subprocess.Popen([half.dibsd, "restore", "--data", half.data, "--from", shelf]) as process:
        try:
            wait_until(lambda: list(half.data.rglob("CURRENT")), "most of the files")
        finally:
            process.kill()
    assert "no dibs store" in half.refusal()
    assert "not empty" in refusal(half, "init", "--data", half.data)


@pytest.mark.parametrize("end", [Daemon.kill, Daemon.stop])
def test_a_backup_that_is_cut_short_harms_nothing(daemon, shelf, end):
    claim_many(daemon, "name", 10_000)
    back_up(daemon, shelf)
    claim_many(daemon, "more", 10_000)
    job = document(daemon.call("BACKUP", str(shelf)))
    wait_until(
        lambda: (
            (daemon.data / "backup.tmp" / "rocksdb").exists()
            or document(daemon.call("JOBS", job["job"]))["state"] == "done"
        ),
        "the checkpoint",
    )
    end(daemon)
    daemon.start()
    assert not (daemon.data / "backup.tmp").exists()
    back_up(daemon, shelf)
    lines = daemon.run("check", "--backup", shelf).stdout.splitlines()
    assert "10000 names" in lines[0]
    assert "20000 names" in lines[-1]


def test_check_names_a_damaged_file_of_a_store_and_a_backup_refuses_it(daemon, shelf):
    create_namespace(daemon, "users", look_alike="on")
    daemon.call("CLAIM", "default", "spilled", "in-a-sorted-file")
    export(daemon)
    daemon.call("CLAIM", "default", "recent", "in-the-journal")
    assert "locked" in refusal(daemon, "check", "--data", daemon.data)
    daemon.stop()

    def everything() -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in daemon.data.rglob("*") if path.is_file()}

    before = everything()
    assert "2 names" in daemon.run("check", "--data", daemon.data).stdout
    assert everything() == before
    needles = {
        "*.json": b"checksum",
        "shard-*": b"in-the-journal",
        (daemon.data / "rocksdb" / "CURRENT").read_text().strip(): b"shard-1",
        "*.sst": b"in-a-sorted-file",
    }
    spots = [
        (path, data.index(needle))
        for pattern, needle in needles.items()
        for path, data in before.items()
        if path.match(pattern) and needle in data
    ]
    assert len(spots) == 7
    for path, offset in spots:
        flip(path, offset)
        assert path.name in refusal(daemon, "check", "--data", daemon.data)
        flip(path, offset)

    daemon.start()
    flip(*spots[-1])
    assert spots[-1][0].name in try_job(daemon, "BACKUP", str(shelf))["message"]
    assert "no finished backup" in refusal(daemon, "check", "--backup", shelf)
