"""The installed tree and the .deb, each in a scratch folder."""

import ctypes
import os
import re
import resource
import shlex
import shutil
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
import seccomp

from harness.daemon import SANITIZED, SMALLEST, cpu_list, program, run
from harness.ledger import Ledger
from harness.manager import Manager

SOURCE = Path(__file__).parents[2]
PROGRAMS = {"dibs": 1, "dibs-bench": 1, "dibsd": 8}
NOBODY = 65534
PR_SET_MDWE = 65

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitizer's build is not one to install")
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="it gives files to another user")


def succeed(*command, **options):
    result = run(*command, **options)
    assert result.returncode == 0, result
    return result.stdout


def scratch():
    """A folder that other users can enter, unlike pytest's."""
    with tempfile.TemporaryDirectory(prefix="dibs-test-") as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


top = pytest.fixture(scratch, scope="module", name="top")
root = pytest.fixture(scratch, name="root")


def install(prefix):
    succeed("cmake", "--install", program("dibsd").parents[1], "--prefix", prefix)


@pytest.fixture(scope="module")
def prefix(top):
    install(top / "prefix")
    return top / "prefix"


@pytest.fixture(scope="module")
def package(top):
    return succeed(SOURCE / "packaging/deb/build.sh", program("dibsd").parents[1], top).strip()


def unit_values(prefix, key):
    unit = (prefix / "lib/systemd/system/dibsd.service").read_text()
    return re.findall(rf"^{key}=(.*)", unit, re.MULTILINE)


def options_of(*command):
    return set(re.findall(r"^ +(?:-., )?--([a-z-]+)", succeed(*command, "--help"), re.MULTILINE))


def test_no_installed_file_leads_back_to_the_checkout(prefix):
    for path in prefix.rglob("*"):
        content = path.read_bytes() if path.is_file() else b""
        if content.startswith(b"\x7fELF"):
            assert not re.search("RPATH|RUNPATH", succeed("readelf", "--dynamic", path)), path
        elif path.suffix != ".a":
            assert bytes(SOURCE) + b"/" not in content, path
            assert not re.search(rb"@(prefix|\w+dir|config|version)@", content), path


def test_installing_again_keeps_an_edited_config(root):
    install(root)
    (root / "etc/dibs/dibsd.conf").write_text("data = /srv/dibs\n")
    install(root)
    assert (root / "etc/dibs/dibsd.conf").read_text() == "data = /srv/dibs\n"


@pytest.fixture
def app(root):
    """The manual's first program."""
    manual = (SOURCE / "docs/libdibs.md").read_text()
    (root / "app.c").write_text(re.findall(r"```c\n(.*?)```", manual, re.DOTALL)[0])
    return root / "app"


def test_a_program_builds_with_pkg_config(prefix, app, daemon):
    env = os.environ | {"PKG_CONFIG_PATH": f"{prefix}/lib/pkgconfig"}
    flags = succeed("pkg-config", "--cflags", "--libs", "dibs", env=env).split()
    succeed("cc", f"{app}.c", "-o", app, *flags)
    assert "is ours" in succeed(app, daemon.address, env={"LD_LIBRARY_PATH": f"{prefix}/lib"})


def test_a_program_builds_with_cmake(prefix, app, daemon):
    (app.parent / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.16)\n"
        "project(app C)\n"
        "find_package(dibs 0.1 REQUIRED)\n"
        "foreach(kind dibs static)\n"
        "  add_executable(${kind} app.c)\n"
        "  target_link_libraries(${kind} dibs::${kind})\n"
        "endforeach()\n"
    )
    succeed("cmake", "-S", app.parent, "-B", app, f"-DCMAKE_PREFIX_PATH={prefix}")
    succeed("cmake", "--build", app)
    for kind in ("dibs", "static"):
        assert "is ours" in succeed(app / kind, daemon.address)


@pytest.mark.parametrize(
    "command", ["dibs", "dibs namespace", "dibs-bench", "dibsd init", "dibsd serve"]
)
def test_a_man_page_has_every_option(prefix, command):
    name, *words = command.split()
    page = prefix / f"share/man/man{PROGRAMS[name]}/{name}.{PROGRAMS[name]}"
    shown = run("groff", "-man", "-ww", "-Tascii", "-P-cbou", page)
    assert shown.stderr == ""
    options = options_of(prefix / "bin" / name, *words)
    assert options
    assert options <= set(re.findall(r"--([a-z-]+)", shown.stdout))


def test_the_config_file_and_the_manual_have_every_option_of_serve(prefix):
    options = options_of(prefix / "bin/dibsd", "serve")
    config = (prefix / "etc/dibs/dibsd.conf").read_text()
    assert set(re.findall(r"^#?([a-z-]+) = ", config, re.MULTILINE)) == options - {"config"}
    manual = (prefix / "share/doc/dibs/operations.md").read_text()
    assert options <= set(re.findall(r"`--([a-z-]+)", manual))


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("dibsd s", "serve"),
        ("dibsd serve --mem", "--memory"),
        ("dibsd init --mem", ""),
        ("dibsd serve --data s", ""),
        ("dibs names", "namespace"),
        ("dibs --json -n claim names", "namespace"),
        ("dibs namespace ", "create list set"),
        ("dibs reserve alice --tt", "--ttl"),
        ("dibs namespace create x --look-alike ", "off on"),
        ("dibs namespace create x --look-alike = of", "off"),
        ("dibs-bench -c 4 fr", "fresh"),
        ("dibs-bench fresh --dep", "--depth"),
    ],
)
def test_bash_completes(prefix, line, offered):
    script = """
        source "$0/share/bash-completion/completions/$1"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        read -ra spec < <(complete -p "$1")
        "${spec[-2]}" "$1" "${@: -1}" "${@: -2:1}"
        echo "${COMPREPLY[@]}"
    """
    env = {"PATH": f"{prefix}/bin:/usr/bin:/bin"}
    assert succeed("bash", "-c", script, prefix, *line.split(" "), env=env).strip() == offered


def test_systemd_accepts_the_units_and_their_drop_ins(prefix, root):
    units = shutil.copytree(prefix / "lib/systemd/system", root / "units")
    shutil.copytree(prefix / "share/doc/dibs/drop-ins", units / "dibsd.service.d")
    result = run("systemd-analyze", "verify", "--man=no", *units.glob("dibsd.s*[et]"))
    assert (result.returncode, result.stderr) == (0, "")


def test_the_service_s_exposure_is_at_most_1_0(prefix):
    unit = prefix / "lib/systemd/system/dibsd.service"
    succeed("systemd-analyze", "security", "--offline=true", "--threshold=10", unit)


def system_calls(names):
    calls = {name for name in names if not name.startswith("@")}
    for group in set(names) - calls:
        listing = succeed("systemd-analyze", "syscall-filter", group)
        calls |= system_calls(re.findall(r"^ +([@\w-]+)$", listing, re.MULTILINE))
    return calls


def confinement(prefix):
    """The unit's limits, but a call that it forbids kills, and so cannot pass unseen."""
    allowed = set()
    for rule in unit_values(prefix, "SystemCallFilter"):
        calls = system_calls(rule.removeprefix("~").split())
        allowed = allowed - calls if rule.startswith("~") else allowed | calls
    profile = seccomp.SyscallFilter(seccomp.KILL_PROCESS)
    for call in allowed:
        if seccomp.resolve_syscall(seccomp.Arch.NATIVE, call) >= 0:
            profile.add_rule(seccomp.ALLOW, call)
    locked = min(8 << 20, resource.getrlimit(resource.RLIMIT_MEMLOCK)[1] % 2**64)

    def confine():
        resource.setrlimit(resource.RLIMIT_MEMLOCK, (locked, locked))
        ctypes.CDLL(None).prctl(PR_SET_MDWE, 1, 0, 0, 0)  # where the kernel has it
        profile.load()

    return confine


def test_the_unit_s_command_serves_as_an_ordinary_user_under_its_limits(prefix, new_daemon):
    daemon = new_daemon(memory=SMALLEST)
    daemon.dibsd = prefix / "bin/dibsd"
    with closing(Manager(daemon)) as manager:
        daemon.options |= {"cwd": "/", "preexec_fn": confinement(prefix)}
        if os.geteuid() == 0:
            os.chown(daemon.data.parent, NOBODY, NOBODY)
            daemon.options |= {"user": NOBODY, "group": NOBODY, "extra_groups": []}
        daemon.init()
        daemon.spawn(
            *shlex.split(*unit_values(prefix, "ExecStart")),
            *("--data", daemon.data, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"),
            *("--cpus", cpu_list(2), "--memory", daemon.budget()),
        )
        manager.hear("READY=1")
        daemon.wait_until_ready()
        Ledger().claim(daemon, 50_000)
        assert all(daemon.counters("spills"))
        [reload] = unit_values(prefix, "ExecReload")
        succeed(*shlex.split(reload.replace("$$", "$")), env={"MAINPID": str(daemon.pid)})
        manager.hear("RELOADING=1")
        dibs = (prefix / "bin/dibs", "--server", daemon.address)
        succeed(*dibs, "namespace", "create", "users", "--preset", "username", cwd="/")
        succeed(*dibs, "backup", daemon.data.with_name("backups"), cwd="/")
        succeed(*dibs, "purge", cwd="/")
        daemon.assert_within_budget()
        daemon.stop()


def test_the_package_depends_on_every_library_that_it_needs(package, prefix):
    depends = succeed("dpkg-deb", "--field", package, "Depends")
    dynamic = succeed("readelf", "--dynamic", *(prefix / "bin" / name for name in PROGRAMS))
    for library in set(re.findall(r"Shared library: \[(lib.*)\]", dynamic)):
        owners = re.findall(r"^([^:]+):", succeed("dpkg-query", "-S", f"*/{library}"), re.M)
        assert any(owner in depends for owner in owners), library


def dpkg(root, *arguments, under=()):
    for folder in ("etc", "var/lib/dpkg"):
        (root / folder).mkdir(parents=True, exist_ok=True)
    flags = ("--force-script-chrootless", "--force-depends", f"--log={root}/dpkg.log")
    env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
    return succeed(*under, "dpkg", f"--root={root}", *flags, *arguments, env=env)


@needs_root
def test_the_package_makes_a_store_that_outlasts_it(package, root, new_daemon):
    assert "Made a store" in dpkg(root, "--install", package)
    [(user, group)] = re.findall(r"dibs:x:(\d+):(\d+)", (root / "etc/passwd").read_text())
    daemon = new_daemon(memory=SMALLEST)
    daemon.dibsd, daemon.data = root / "usr/bin/dibsd", root / "var/lib/dibs"
    daemon.options |= {"user": int(user), "group": int(group), "extra_groups": []}
    for folder in (daemon.data, root / "var/backups/dibs"):
        assert (folder.stat().st_uid, folder.stat().st_mode & 0o777) == (int(user), 0o700)
    daemon.start()
    granted = daemon.call("CLAIM", "default", "alice", "u1")
    daemon.stop()

    dpkg(root, "--install", package)
    dpkg(root, "--remove", "dibs")
    assert (root / "etc/dibs/dibsd.conf").exists()
    dpkg(root, "--purge", "dibs")
    assert not (root / "etc/dibs").exists()
    assert "Made a store" not in dpkg(root, "--install", package)
    daemon.start()
    assert daemon.call("CLAIM", "default", "alice", "u1") == granted
    daemon.stop()


@needs_root
def test_a_store_that_has_gone_missing_is_never_made_again(package, root):
    dpkg(root, "--install", package)
    shutil.rmtree(root / "var/lib/dibs")
    assert "none was made" in dpkg(root, "--install", package)
    dpkg(root, "--purge", "dibs")
    assert "none was made" in dpkg(root, "--install", package)
    assert not (root / "var/lib/dibs").exists()


@needs_root
def test_a_first_install_makes_no_store_in_a_folder_that_awaits_its_disk(package, root):
    (root / "var/lib/dibs").mkdir(parents=True)
    assert "none was made" in dpkg(root, "--install", package)
    assert not list((root / "var/lib/dibs").iterdir())


@needs_root
def test_a_first_install_makes_the_store_on_an_empty_disk(package, root):
    if run("unshare", "--mount", "true").returncode != 0:
        pytest.skip("cannot mount here")
    data = root / "var/lib/dibs"
    data.mkdir(parents=True)
    script = 'mount -t tmpfs disk "$0" && mkdir "$0/lost+found" && "$@" && ls "$0"'
    under = ("unshare", "--mount", "sh", "-c", script, data)
    assert "\nstore.json\n" in dpkg(root, "--install", package, under=under)
