"""The programs of docs/guide.md, run against a daemon, and the guide's excerpts of them."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from harness.cli import Cli
from harness.daemon import program, run
from harness.waiting import PATIENCE_S

TOP = Path(__file__).parents[2]
EXAMPLES = TOP / "examples"
SOURCES = {"c": "signup.c", "python": "signup.py", "js": "signup.mjs", "sh": "setup.sh"}
SIGNUP = ("signup", "account-7", "Alice", "alice@example.com", "203.0.113.9")


def node_command(folder):
    """Node.js looks for packages beside the program, and the tests keep theirs under aliases."""
    package = Path(__file__).with_name("node") / "node_modules/redis-5"
    assert package.is_dir(), "run `tools/install-packages.sh test` first"
    (folder / "node_modules").mkdir()
    (folder / "node_modules/redis").symlink_to(package)
    return ["node", shutil.copy(EXAMPLES / "signup.mjs", folder)]


@pytest.fixture(params=["c", "python", "js"])
def command(request, daemon, tmp_path):
    path = f"{program('dibs').parent}:{os.environ['PATH']}"
    result = run(EXAMPLES / "setup.sh", daemon.address, env=os.environ | {"PATH": path})
    assert result.returncode == 0, result.stderr
    starts = {
        "c": [program("../examples/signup")],
        "python": [sys.executable, EXAMPLES / "signup.py"],
        "js": node_command(tmp_path),
    }
    return [*starts[request.param], daemon.address]


@pytest.fixture
def example(command):
    def call(*words, pays=True, exits=0):
        result = run(*command, *words, input="y\n" if pays else "n\n")
        assert (result.returncode, result.stderr) == (exits, ""), result
        return result.stdout.splitlines()[-1]

    return call


def test_an_account_is_made_renamed_and_deleted(daemon, example):
    dibs = Cli(daemon)
    assert example(*SIGNUP, pays=False, exits=1) == "not paid"
    dibs("-n", "users", "available", "alice")

    welcome = example(*SIGNUP)
    assert welcome == f"welcome, with id {dibs.json('-n', 'users', 'lookup', 'alice')['id']}"
    assert example(*SIGNUP) == welcome  # P3
    example(*SIGNUP, pays=False, exits=1)
    assert daemon.call("OWNER", "emails", "alice@example.com") == "account-7"
    rival = example("signup", "account-8", "Bobby", "ALICE@example.com", "203.0.113.8", exits=1)
    assert rival == "ALICE@example.com: claimed"
    dibs("-n", "users", "available", "bobby")  # P6

    rename = ("rename", "account-7", "Alice", "Alicia", "request-1")
    assert example(*rename) == example(*rename)
    assert daemon.call("OWNER", "users", "alicia") == "account-7"
    poser = example("signup", "account-8", "Alice", "bob@example.com", "203.0.113.8", exits=1)
    assert poser == "Alice: cooling"
    assert example("rename", "account-7", "Alicia", "a b!", "r", exits=2).startswith("BADNAME ")

    delete = ("delete", "account-7", "Alicia", "alice@example.com", "request-2")
    assert example(*delete) == example(*delete) == "released 2 of 2"
    assert daemon.status()["names"] == 0


def test_a_payment_that_outlasts_a_reservation_is_refunded(daemon, command):
    dibs = Cli(daemon)
    pipes = dict.fromkeys(("stdin", "stdout"), subprocess.PIPE)
    with subprocess.Popen([*command, *SIGNUP], text=True, **pipes) as process:
        assert process.stdout.readline().startswith("charge")
        dibs("-n", "users", "cancel", "alice", "account-7")
        printed, _ = process.communicate("y\n", timeout=PATIENCE_S)
    assert (process.returncode, printed) == (1, "refunded account-7\n")
    dibs("-n", "emails", "available", "alice@example.com")


def test_a_rate_limit_is_no_refusal(daemon, example):
    dibs = Cli(daemon)
    dibs("namespace", "set", "users", "--reserve-rate", "1/d")
    example(*SIGNUP, pays=False, exits=1)
    assert re.fullmatch(r"too many signups; wait \d+ ms", example(*SIGNUP, exits=3))


def without_indentation(text):
    return "".join(f"\n{line.strip()}" for line in text.splitlines()) + "\n"


@pytest.mark.parametrize("language", SOURCES)
def test_the_guide_quotes_the_programs_as_they_are(language):
    guide = (TOP / "docs/guide.md").read_text()
    excerpts = re.findall(rf"^```{language}\n(.*?)^```$", guide, re.DOTALL | re.MULTILINE)
    source = without_indentation((EXAMPLES / SOURCES[language]).read_text())
    assert excerpts
    for excerpt in excerpts:
        assert without_indentation(excerpt) in source
