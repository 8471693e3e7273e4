"""dibsd's help, and its config file as people write and save it."""

import re

import pytest

from harness.daemon import cpu_list, program, run

PLAIN = "data = {data}\nlisten = 127.0.0.1:0\nhttp = off\ncpus = {cpu},{cpu}\nmemory = 70M\n"


def write_config(daemon, text, encoding="utf-8"):
    path = daemon.data.parent / "dibsd.conf"
    path.write_bytes(text.format(data=daemon.data, cpu=cpu_list(1)).encode(encoding))
    return path


def serve(daemon, config, *flags):
    daemon.spawn(daemon.dibsd, "serve", "--config", config, *flags)
    daemon.wait_until_ready()
    status = daemon.status()
    return status["cores"], status["memory"] >> 20


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(PLAIN, id="plain"),
        pytest.param("\ufeff" + PLAIN.replace("\n", " \r\n").rstrip(), id="from Windows"),
        pytest.param(PLAIN.replace("\n", "\r"), id="carriage returns"),
        pytest.param("[dibsd]\n\t" + PLAIN.replace("\n", "\n\n    "), id="indented"),
        pytest.param(f"# {'long ' * 99}\n" + PLAIN.replace("\n", " # why\n; so\n"), id="comments"),
        pytest.param(re.sub(r"= (.*)", r'= "\1"  # why', PLAIN), id="quoted"),
        pytest.param(
            "--data={data}\nListen: 127.0.0.1:0\nHTTP=off\ncpus = {cpu}, {cpu}\nMEMORY = 70 mb\n"
            "insecure_no_tls = No",
            id="spelled freely",
        ),
    ],
)
def test_a_config_file_is_read_however_it_was_saved(idle_daemon, text):
    assert serve(idle_daemon, write_config(idle_daemon, text)) == (2, 70)


def test_the_command_line_wins(idle_daemon):
    assert serve(idle_daemon, write_config(idle_daemon, PLAIN), "--memory", "80M") == (2, 80)


def test_one_file_serves_every_command(new_daemon):
    daemon = new_daemon()
    daemon.data = daemon.data.with_name("a #1 store")
    config = write_config(daemon, PLAIN.replace("{data}", "'{data}'") + "id-epoch = 1288834974657")
    assert daemon.run("init", "--config", config).returncode == 0
    assert "1288834974657" in (daemon.data / "store.json").read_text()
    assert serve(daemon, config) == (2, 70)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("memroy = 2G", "'memroy' is not an option"),
        ("\x1b[2J = 1", "is not an option"),
        ("memory 2G", "NAME = VALUE"),
        ("memory =", "has no value"),
        ("memory = # 2G", "has no value"),
        ("memory = 1.5G", "memory needs a whole number"),
        ("unix =\u00a0/run/dibs.sock", "no-break space"),
        ("cpus = all", "cpus needs a list"),
        ("data = /elsewhere", "set on line 2 too"),
        ("listen = 7420", "listen needs HOST:PORT"),
        ("config = other.conf", "belongs on the command line"),
        ("insecure-no-tls = perhaps", "needs yes or no"),
        ("tls-key = /" + "x" * 5000, "at most"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_line_is_named(new_daemon, line, complaint):
    daemon = new_daemon()
    config = write_config(daemon, f"# dibs\ndata = {{data}}\n{line}\nhttp = off\n")
    result = daemon.run("serve", "--config", config)
    [message] = result.stderr.splitlines()
    assert result.returncode == 2
    assert message.startswith(f"dibsd: {config}:3: ")
    assert complaint in message
    assert message.isprintable()


def test_a_file_that_cannot_be_understood_says_why(new_daemon):
    daemon = new_daemon()

    def complaint(path):
        result = daemon.run("serve", "--config", path)
        assert result.returncode == 2
        return result.stderr

    assert "save it as UTF-8" in complaint(write_config(daemon, PLAIN, "utf-16"))
    assert "[staging]" in complaint(write_config(daemon, "[staging]\n" + PLAIN))
    assert "needs --data" in complaint(write_config(daemon, ""))
    assert "No such file" in complaint(daemon.data / "dibsd.conf")
    assert "Is a directory" in complaint(daemon.data.parent)


def test_each_command_has_its_own_help():
    dibsd = program("dibsd")
    commands = re.findall(r"^  ([a-z]+) ", run(dibsd, "--help").stdout, re.MULTILINE)
    helps = {command: run(dibsd, command, "--help") for command in commands}
    for command, result in helps.items():
        assert (result.returncode, result.stderr) == (0, "")
        assert result.stdout.startswith(f"Usage: dibsd {command} ")
        assert max(map(len, result.stdout.splitlines())) <= 100
    assert "--memory" in helps["serve"].stdout
    assert "--memory" not in helps["init"].stdout
