"""The move off a unique index in docs/import.md, on a real PostgreSQL."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import count
from threading import Event

import psycopg2
import pytest

from harness.cli import Cli
from harness.daemon import program, run
from harness.postgresql import postgresql
from harness.requests import create_namespace
from harness.upkeep import export
from harness.waiting import wait_until
from harness.wire import Error


@pytest.fixture(scope="module")
def server(pytestconfig):
    with postgresql(pytestconfig.rootpath / "build-postgresql") as variables:
        yield variables


def connect(server):
    return closing(psycopg2.connect(host=server["PGHOST"], port=server["PGPORT"], user="postgres"))


@pytest.fixture
def sql(server):
    """Runs statements, in a database that has only an empty table of users."""
    with connect(server) as connection:
        connection.autocommit = True
        cursor = connection.cursor()

        def execute(statement, *values):
            cursor.execute(statement, values)
            return cursor.fetchall() if cursor.description else None

        execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        execute("CREATE TABLE users (id bigint PRIMARY KEY, username text UNIQUE)")
        yield execute


@pytest.fixture
def environment(server):
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("PG")}
    return inherited | server | {"PATH": f"{program('dibs').parent}:{os.environ['PATH']}"}


@pytest.fixture
def migrate(daemon, environment, pytestconfig):
    script = pytestconfig.rootpath / "examples/postgresql/migrate.sh"
    return lambda: run(script, daemon.address, "default", env=environment)


def pairs(daemon, ns="default"):
    return {(record["name"], record["owner"]) for record in export(daemon, namespace=ns)}


def rows(sql):
    return set(sql("SELECT username, id::text FROM users WHERE username IS NOT NULL"))


class Application:
    """Signs up, renames and deletes users as the guide says. They fight over a few names."""

    def __init__(self, server, daemon, number):
        self.server = server
        self.dibs = daemon.connect()
        self.random = random.Random(number)
        self.ids = count(10**6 * (number + 1))
        self.names = {}
        self.writes = {False: 0, True: 0}  # by whether dibs decided

    def ask(self, *words):
        def answer():
            reply = self.dibs.call(*words)
            return None if isinstance(reply, Error) and reply.word == "TRYAGAIN" else [reply]

        [reply] = wait_until(answer, "the namespace to open")
        assert not isinstance(reply, Error), reply
        return reply

    def write(self, connection, user, new):
        old = self.names.get(user)
        cursor = connection.cursor()
        if not old:
            cursor.execute("INSERT INTO users VALUES (%s, %s)", (user, new))
        elif new:
            cursor.execute("UPDATE users SET username = %s WHERE id = %s", (new, user))
        else:
            cursor.execute("DELETE FROM users WHERE id = %s", (user,))
        cursor.execute("TABLE dibs_switch")
        [(dibs_decides,)] = cursor.fetchall()
        if dibs_decides and new and not self.ask("CLAIM", "default", new, user):
            connection.rollback()
            return
        connection.commit()
        if dibs_decides and old:
            assert self.ask("RELEASE", "default", old, user) == 1
        self.names.pop(user, None)
        if new:
            self.names[user] = new
        self.writes[dibs_decides] += 1

    def run(self, done):
        with connect(self.server) as connection:
            while not done.is_set():
                new = f"hot-{self.random.randrange(60)}"
                user = self.random.choice(list(self.names)) if len(self.names) > 8 else None
                if user and self.random.random() < 0.4:
                    new = None
                if new is None or new != self.names.get(user):
                    try:
                        self.write(connection, user or next(self.ids), new)
                    except (psycopg2.errors.UniqueViolation, psycopg2.errors.DeadlockDetected):
                        connection.rollback()


@contextmanager
def running(applications):
    """Gives a function that waits until each has made more writes of one kind."""
    done = Event()
    with ThreadPoolExecutor(len(applications)) as pool:
        runs = [pool.submit(application.run, done) for application in applications]

        def wait_for_writes(dibs_decides):
            wait_until(
                lambda: (
                    any(each.done() for each in runs)
                    or all(each.writes[dibs_decides] > 100 for each in applications)
                ),
                "writes",
            )

        try:
            yield wait_for_writes
        finally:
            done.set()
        for each in runs:
            each.result()


def test_a_table_moves_while_it_is_written(server, sql, daemon, migrate):
    sql("INSERT INTO users SELECT n, 'User ' || n FROM generate_series(1, 10000) n")
    sql("CREATE TABLE dibs_switch AS SELECT false AS dibs_decides")
    with running([Application(server, daemon, number) for number in range(3)]) as wait_for_writes:
        wait_for_writes(dibs_decides=False)
        result = migrate()
        assert result.returncode == 0, result
        wait_for_writes(dibs_decides=True)
    assert pairs(daemon) == rows(sql)
    assert sql("TABLE dibs_changes") == []


def test_a_conflict_stops_the_move_until_it_is_settled(sql, daemon, migrate):
    sql("INSERT INTO users VALUES (1, 'Bob'), (2, 'bob'), (3, 'carol'), (4, NULL)")
    result = migrate()
    assert result.returncode != 0
    assert "stdin:3: conflict: 'bob' for '2': line 2 has the same name" in result.stderr
    assert sql("TABLE dibs_switch") == [(False,)]
    assert daemon.status()["closed_namespaces"] == ["default"]

    sql("UPDATE users SET username = 'robert' WHERE id = 1; DELETE FROM users WHERE id = 3")
    for _ in range(2):
        assert migrate().returncode == 0
        assert pairs(daemon) == {("robert", "1"), ("bob", "2")}
        assert daemon.status()["closed_namespaces"] == []


def test_copy_is_read_in_both_of_its_forms(sql, daemon, environment):
    names = ['say "hi"', '"quoted"', "a,b;c|d", "back\\slash", "\\N", " spaced ", "Zoë"]
    owners = ["tab\there", "line\nbreak", "\\.", *"defg"]
    sql("CREATE TABLE odd (name text, owner text)")
    for pair in [*zip(names, owners, strict=True), (None, "nameless")]:
        sql("INSERT INTO odd VALUES (%s, %s)", *pair)
    forms = {
        "(FORMAT csv, HEADER)": [],
        "(HEADER)": ["--format", "copy"],
        "": ["--format", "copy", "--columns", "name,owner"],
    }
    for number, (form, flags) in enumerate(forms.items()):
        ns = create_namespace(daemon, f"form{number}", fold="exact")
        copied = run("psql", "-Xc", f"COPY odd TO STDOUT {form}", env=environment).stdout
        assert Cli(daemon, ns).json("import", "-", *flags, input=copied, exits=2)["refused"] == 1
        assert pairs(daemon, ns) == set(zip(names, owners, strict=True))
