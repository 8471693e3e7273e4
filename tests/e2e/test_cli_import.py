"""dibs import and dibs export."""

import csv
import json
import os
import uuid
from pathlib import Path

import pytest

from harness.cli import Cli
from harness.daemon import SANITIZED, SMALLEST, Daemon
from harness.requests import HOUR_MS, create_namespace, document
from harness.terminal import Terminal
from harness.upkeep import await_job, export
from harness.waiting import PATIENCE_S, wait_until

PAIRS = {("Zoë", "1"), ("Smith, J", "2")}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    daemon = Daemon(tmp_path_factory.mktemp("import"), memory=SMALLEST)
    daemon.init()
    daemon.start()
    yield daemon
    daemon.close()


@pytest.fixture
def dibs(server, ns):
    return Cli(server, ns)


@pytest.fixture
def saved(tmp_path):
    def save(content):
        path = tmp_path / "users"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


def totals(**counts):
    return {"imported": 0, "unchanged": 0, "conflicts": 0, "refused": 0} | counts


def pairs(daemon, ns):
    return {(record["name"], record["owner"]) for record in export(daemon, namespace=ns)}


def numbered(count):
    return "name,owner\n" + "".join(f"user-{n},{n}\n" for n in range(count))


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


PLAIN = 'name,owner\nZoë,1\n"Smith, J",2\n'
FORMS = {
    "plain": (PLAIN, []),
    "mark-and-crlf": ("\ufeff" + PLAIN.replace("\n", "\r\n"), []),
    "cr-and-no-end": (PLAIN.replace("\n", "\r").rstrip(), []),
    "semicolons": ("sep=;\nOWNER;Name\n1;Zoë\n2;Smith, J\n", []),
    "title-and-gaps": ('All "users", May,\n,\nname,owner\n\nZoë,1\n,\n"Smith, J",2\n', []),
    "padded": ('name, owner\nZoë, 1\n "Smith, J" , 2\n', []),
    "joined": ('name,owner\nZoë,1\nname,owner\n"Smith, J",2\n', []),
    "long-notes": (f'bio,name,owner\n"a\n\n""{"b" * 99999}",Zoë,1\n,"Smith, J",2\n', []),
    "utf-16-tabs": ("name\towner\r\nZoë\t1\r\nSmith, J\t2\r\n".encode("utf-16"), []),
    "code-page": (PLAIN.encode("cp1252"), ["--encoding", "windows-1252"]),
    "chosen": (
        'id,name,ИМЯ\n1,x,Zoë\n2,y,"Smith, J"\n',
        ["--name-column", "имя", "--owner-column", "ID"],
    ),
    "no-header": ("1|Zoë\n2|Smith J\n".replace("Smith J", '"Smith, J"'), ["--columns=owner,name"]),
    "copy": ("1\tZoë\t\\N\n2\tSmith, J\ta\\tb\n\\.\n", ["--format=copy", "--columns=owner,name,x"]),
    "jsonl": ('{"name":"Zo\\u00eb","owner":1,"id":[]}\n\n{ "Owner" : 2, "NAME": "Smith, J"}\n', []),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_is_read_however_it_was_saved(server, dibs, ns, saved, form):
    content, flags = FORMS[form]
    assert dibs.json("import", saved(content), *flags) == totals(imported=2)
    assert pairs(server, ns) == PAIRS


@pytest.mark.parametrize(
    ("content", "flags", "cause"),
    [
        ("user,id\nbob,1\n", [], "no header with the columns 'name' and 'owner'"),
        ("name,owner,NAME\na,1,b\n", [], "two columns are called 'name'"),
        ("name,owner,x;name;owner\n", [], "give --delimiter"),
        ("a,b;c\n", ["--columns", "name,owner"], "give --delimiter"),
        (PLAIN, ["--id-column", "key"], "no column is called 'key'"),
        ('name,owner\n"bob,1\ncarol,2\n', [], "a quote in line 2 is not closed"),
        ('name,owner\n"bob,1\n"carol",2\n', [], "a quote in line 2 is not closed"),
        (PLAIN.encode("utf-16-le"), [], "UTF-16"),
        (PLAIN.encode("utf-16"), ["--encoding", "utf-8"], "says that it is UTF-16LE"),
        (PLAIN, ["--encoding", "latin1"], "the file is in UTF-8"),
        (PLAIN, ["--encoding", "klingon"], "not an encoding"),
        (PLAIN, ["--format", "xml"], "--format must be"),
        (b"PK\x03\x04\x14\x00", [], "workbook"),
        ('[{"name":"bob","owner":1}]', [], "JSON array"),
        ("name,owner,namespace\nbob,1,other\n", [], "another namespace than -n"),
        pytest.param("name,owner\n" + "x" * 2**21, [], "line 2 is over 1 MiB", id="endless"),
    ],
)
def test_a_file_that_cannot_be_read_gets_its_cause(server, dibs, ns, saved, content, flags, cause):
    assert cause in dibs("import", saved(content), *flags, exits=2).stderr
    assert pairs(server, ns) == set()


@pytest.mark.parametrize(
    ("first", "bad", "cause"),
    [
        (b"name,owner", b"Ren\xe9e,1", "not valid UTF-8"),
        (b"name,owner", b"Smith, J,1", "3 cells, not 2"),
        (b"name,owner", b'O"Brien,1', "stray quote"),
        (b"name,owner", b",1", "no name"),
        (b"name,owner", b"bob,", "no owner"),
        (b"name,owner", b"bob," + b"1" * 129, "over 128 bytes"),
        (b"name,owner", b"bob,1.23457E+17", "rounded"),
        (b"name,owner", b"a\x1b[2Jb,1", "'a\\x1b[2Jb'"),
        (b"name\towner", b"\\N\t1", "--format copy"),
        (b"", b'{"name":"bob","owner":1.5}', "'owner' must be a string"),
        (b"", b'{"name":"bob","Name":"al","owner":1}', "'name' is there twice"),
        (b"", b'{"name":"bob","owner":1', "not one JSON object"),
        (b"", b'{"name":"bob","owner":1,"state":"reserved"}', "no expires_at"),
        (b"", b'{"name":"bob","owner":1,"state":"claimed","id":"x"}', "the id is not"),
    ],
)
def test_a_bad_row_is_refused_alone(server, dibs, ns, saved, first, bad, cause):
    good = first.replace(b"name", b"al").replace(b"owner", b"7") or b'{"name":"al","owner":7}'
    [complaint] = dibs("import", saved(b"\n".join([first, bad, good])), exits=2).stderr.splitlines()
    assert "users:2: refused" in complaint
    assert cause in complaint
    assert pairs(server, ns) == {("al", "7")}


def test_a_dry_run_foretells_the_import_and_both_name_each_line(server, dibs, ns, saved, tmp_path):
    server.call("CLAIM", ns, "carol", "other")
    path = saved("name,owner\nBob,1\nalice,2\nbob,3\nBOB,1\ncarol,4\n")
    report = tmp_path / "report.jsonl"
    for flags, counts in [
        (["--dry-run"], totals(imported=2, unchanged=1, conflicts=2, dry_run=True)),
        ([], totals(imported=2, unchanged=1, conflicts=2)),
        ([], totals(unchanged=3, conflicts=2)),
    ]:
        assert dibs.json("import", path, "--report", report, *flags, exits=1) == counts
        found = [(each["line"], each["name"], each.get("first_line")) for each in lines_of(report)]
        assert found == [(4, "bob", 2), (6, "carol", None)]
    assert pairs(server, ns) == {("Bob", "1"), ("alice", "2"), ("carol", "other")}


def test_a_report_for_a_spreadsheet_holds_no_formula(dibs, saved, tmp_path):
    path = saved('name,owner\n=1+1,a\n=1+1,007\n"x,""y\x1b",@b\n')
    dibs("import", path, "--report", tmp_path / "report.csv", exits=2)
    with (tmp_path / "report.csv").open(encoding="utf-8-sig", newline="") as report:
        cells = [(row["line"], row["name"], row["owner"]) for row in csv.DictReader(report)]
    assert cells == [("3", "'=1+1", "'007"), ("4", 'x,"y\\x1b', "'@b")]
    assert "overwrite" in dibs("import", path, "--report", path, exits=2).stderr
    assert "cannot write" in dibs("import", path, "--report", "/dev/full", exits=3).stderr


def test_force_keeps_old_names_and_a_missing_namespace_stops_it(server, saved):
    ns = uuid.uuid4().hex
    dibs, path = Cli(server, ns), saved("name,owner\nold name!,1\n")
    assert "dibs namespace create" in dibs("import", path, exits=2).stderr
    create_namespace(server, ns, preset="username")
    assert dibs.json("import", path, exits=2) == totals(refused=1)
    assert dibs.json("import", path, "--force") == totals(imported=1)


def test_a_tables_own_id_is_kept_only_on_request(dibs, saved):
    dibs("import", saved("id,name,owner\n5,al,1\n"))
    dibs("import", saved("id,name,owner\n6,bob,1\n"), "--id-column", "id")
    assert dibs.json("lookup", "al")["id"] != "5"
    assert dibs.json("lookup", "bob")["id"] == "6"


def test_stray_spaces_and_an_empty_file_get_a_warning(server, dibs, ns, saved):
    assert "first in line 3" in dibs("import", saved("name,owner\nal,1\nbob, 2\n")).stderr
    assert pairs(server, ns) == {("al", "1"), ("bob", " 2")}
    assert "the file is empty" in dibs("import", saved("")).stderr


def test_a_terminal_sees_progress(dibs, saved):
    with (
        Terminal() as terminal,
        dibs.running("import", saved(PLAIN), stderr=terminal.fd) as process,
    ):
        assert b"imported" in terminal.read_to_end()
        assert process.wait(PATIENCE_S) == 0


def test_twins_far_apart_are_found_in_constant_memory(dibs, saved, tmp_path):
    count = 100_000 if SANITIZED else 600_000
    path = saved(numbered(count) + "USER-7,other\n" * 70_000)
    report = tmp_path / "report"
    os.mkfifo(report)
    with dibs.running("--json", "import", "--dry-run", path, "--report", report) as process:
        with report.open("rb") as rows:
            rows.readline()  # it is past its peak, and waits for the rest to be read
            status = Path(f"/proc/{process.pid}/status").read_text()
            first_lines = {row.split(b",")[5] for row in rows}
        counts = json.load(process.stdout)
    assert counts == totals(imported=count, conflicts=70_000, dry_run=True)
    assert first_lines == {b"9"}
    assert SANITIZED or int(status.split("VmHWM:")[1].split()[0]) < 28 << 10


def test_an_import_rides_out_a_restart_and_resumes_after_a_kill(daemon):  # P3
    dibs, content = Cli(daemon), numbered(30_000)
    third = len(content) // 3
    with dibs.running("import", "-", "--timeout", "5m") as process:
        for part in (content[:third], content[third : 2 * third]):
            before = daemon.status()["names"]
            process.stdin.write(part.encode())
            process.stdin.flush()
            wait_until(lambda least=before + 5000: daemon.status()["names"] > least, "more names")
            daemon.restart()
    counts = dibs.json("import", "-", input=content)
    assert counts["unchanged"] > 10_000
    assert counts["imported"] + counts["unchanged"] == daemon.status()["names"] == 30_000


def test_an_import_goes_on_while_its_ranges_move(daemon):
    dibs = Cli(daemon)
    with dibs.running("--json", "import", "-") as process:
        process.stdin.write(b"name,owner\n")
        for turn in range(4):
            move = document(daemon.call("MOVE", "0", 1 - turn % 2))
            process.stdin.write("".join(f"é{turn}-{n},{n}\n" for n in range(10_000)).encode())
            assert await_job(daemon, move)["state"] == "done"
        printed, complaints = process.communicate(timeout=PATIENCE_S)
    assert (json.loads(printed), complaints) == (totals(imported=40_000), b"")
    assert daemon.status()["names"] == 40_000


def test_an_export_fills_an_empty_store_with_the_same_names(daemon, new_daemon):
    copy = new_daemon(reactors=1, memory=SMALLEST)
    copy.init()
    copy.start()
    for each in (daemon, copy):
        create_namespace(each, "links", fold="exact")
    Cli(daemon)("import", "-", input=numbered(8000))
    daemon.call("CLAIM", b"default/\xff", "Zoë", b"\x00\xfe")
    daemon.call("CLAIM", "links", " A\ufffd", "1.23457E+17")
    daemon.call("RESERVE", "links/acme", "a", "u\x1b1", HOUR_MS)

    exported = Cli(daemon)("export").stdout
    records = [json.loads(line) for line in exported.splitlines()]
    assert all({"namespace", "name", "owner", "id", "state"} <= set(each) for each in records)
    assert Cli(copy).json("import", "-", input=exported) == totals(imported=8003)
    assert sorted(export(copy), key=str) == sorted(export(daemon), key=str)

    assert json.loads(Cli(copy)("export", "--owner", "u\x1b1").stdout)["state"] == "reserved"
    assert Cli(copy)("export", "--owner", os.fsdecode(b"\xfe")).stdout == ""
    assert len(Cli(copy, "links")("export").stdout.splitlines()) == 2
