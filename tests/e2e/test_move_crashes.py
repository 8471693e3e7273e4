"""Moves that meet an end of the daemon, or a shard that is out of service (P1, P2, P7)."""

import random
import shutil
from contextlib import contextmanager
from itertools import zip_longest

import pytest

from harness.cli import Cli
from harness.ledger import Ledger
from harness.load import Load, ask
from harness.ranges import (
    FIRST,
    HALF,
    assert_sound,
    audit,
    layout,
    names_on,
    random_move,
    ranges,
    report,
    run_job,
    start_slow_move,
    wait_for_rest,
)
from harness.requests import counted
from harness.waiting import wait_until
from harness.wire import as_ids, error_word

NS = "default/t"
PHASES = ["planned", "copying", "catching-up", "sealed", "given", "auditing", "cleaning", "done"]


def wait_for_phase(daemon, job, phase):
    """Returns the phase that it saw, which may be a later one."""

    def reached():
        seen = (report(daemon, "JOBS", job["job"])["move"] or {}).get("phase")
        return seen and PHASES.index(seen) >= PHASES.index(phase) and seen

    return wait_until(reached, f"the phase {phase}")


@pytest.mark.parametrize(("end", "rounds"), [("kill", 14), ("stop", 7)])
def test_an_end_at_any_phase_of_a_move_under_load_loses_nothing(daemon, end, rounds):
    rng = random.Random(5)
    report(daemon, "BALANCER", "off")
    ledger = Ledger()
    ledger.claim(daemon, 5000)
    groups = []
    for turn in range(rounds):
        fresh = [[f"{turn}-{n}-{part}" for part in range(3)] for n in range(300)]
        sagas = Load(("MCLAIM", "u1", *counted(NS, names)) for names in fresh)
        _, start, target = move = random_move(daemon, rng)
        job = report(daemon, *move)
        wait_for_phase(daemon, job, PHASES[max(turn % 7 - 1, 0)])
        ledger.start(daemon, 1500)
        sagas.start(daemon)
        seen = wait_for_phase(daemon, job, PHASES[turn % 7])
        getattr(daemon, end)()
        assert {error.word for error in ledger.collect()} <= {"TRYAGAIN"}
        groups += zip_longest(fresh, sagas.replies())
        daemon.start()
        if turn % 3 == 0:
            daemon.restart()  # while it finishes or undoes the move
        wait_for_rest(daemon)
        assert (start, target) in layout(daemon) or PHASES.index(seen) < PHASES.index("given")
    daemon.wait_for_sagas()
    owners = iter(ask(daemon, (("OWNER", NS, name) for names, _ in groups for name in names)))
    for names, reply in groups:
        assert reply is None or error_word(reply) == "TRYAGAIN" or len(as_ids(reply)) == 3
        held = {next(owners) for _ in names}
        assert held == {"u1"} or (held == {None} and not isinstance(reply, list)), names  # P6
    assert ask(daemon, ledger.ids) == list(ledger.ids.values())
    assert_sound(daemon, names=daemon.status()["names"])
    daemon.assert_within_budget()


def test_a_restart_aborts_a_move_that_had_not_given_the_range(daemon):
    ledger = Ledger()
    ledger.claim(daemon, 2000)
    start_slow_move(daemon, FIRST, 1)
    ledger.claim(daemon, 2000)
    daemon.restart()
    wait_for_rest(daemon)
    assert layout(daemon) == [(FIRST, 0), (HALF, 1)]
    assert_sound(daemon, names=len(ledger.ids))
    ledger.check(daemon)


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_name_released_while_its_range_was_away_stays_free(daemon, end):
    names = names_on(daemon, 0, NS, range(400))
    first = ask(daemon, (("CLAIM", NS, name, "u1") for name in names))
    run_job(daemon, "MOVE", FIRST, 1)
    assert set(ask(daemon, (("RELEASE", NS, name, "u1") for name in names[::2]))) == {1}
    run_job(daemon, "MOVE", FIRST, 0)
    getattr(daemon, end)()
    daemon.start()
    assert_sound(daemon, names=len(names) // 2)
    second = ask(daemon, (("CLAIM", NS, name, "u2") for name in names))
    assert set(second[1::2]) == {None}
    assert min(as_ids(second[::2])) > max(as_ids(first))


def test_a_map_from_before_a_move_is_refused(daemon, tmp_path):
    path = daemon.data / "map.json"
    shutil.copy(path, tmp_path)
    run_job(daemon, "MOVE", FIRST, 1)
    daemon.stop()
    shutil.copy(tmp_path / path.name, path)
    assert path.name in daemon.refusal()


@contextmanager
def out_of_service(daemon, shard):
    """Kills the daemon, and serves without half of the shard's journal until the block ends."""
    daemon.kill()
    path = daemon.data / f"journal/shard-{shard}.a"
    aside = path.rename(daemon.data.with_name("aside"))
    daemon.start()
    yield
    daemon.kill()
    aside.rename(path)
    daemon.start()
    wait_for_rest(daemon)


@pytest.fixture
def claims(daemon):
    """For each shard, claims of names on it, with their ids."""
    requests = [
        [("CLAIM", NS, name, "u1") for name in names_on(daemon, shard, NS, range(400))]
        for shard in (0, 1)
    ]
    return [dict(zip(each, ask(daemon, each), strict=True)) for each in requests]


def stand(daemon, claims):
    return ask(daemon, claims) == list(claims.values())


def test_a_move_whose_target_has_died_ends_and_the_source_serves(daemon, claims):
    start_slow_move(daemon, FIRST, 1)
    with out_of_service(daemon, 1):
        report(daemon, "CANCELMOVE")
        wait_for_rest(daemon)
        assert stand(daemon, claims[0])
        assert "out of service" in daemon.call("MOVE", FIRST, 1).message
        assert layout(daemon) == [(FIRST, 0), (HALF, 1)]
    run_job(daemon, "MOVE", FIRST, 1)
    assert stand(daemon, claims[0] | claims[1])
    assert_sound(daemon, names=400)


def test_a_target_never_serves_its_half_made_copy_for_a_source_that_has_died(daemon, claims):
    start_slow_move(daemon, FIRST, 1)
    with out_of_service(daemon, 0):
        assert set(map(error_word, ask(daemon, claims[0]))) == {"UNAVAILABLE"}
        assert stand(daemon, claims[1])
    assert stand(daemon, claims[0])
    assert_sound(daemon, names=400)


def test_a_source_that_has_given_a_range_never_serves_it_again(daemon, claims):
    job = report(daemon, "MOVE", FIRST, 1)
    wait_for_phase(daemon, job, "given")
    with out_of_service(daemon, 1):
        report(daemon, "CANCELMOVE")
        assert error_word(daemon.call(*next(iter(claims[0])))) in ("UNAVAILABLE", "TRYAGAIN")
    assert layout(daemon) == [(FIRST, 1), (HALF, 1)]
    assert stand(daemon, claims[0])
    assert_sound(daemon, names=400)


def test_totals_that_miss_a_shard_say_partial(daemon, claims):
    with out_of_service(daemon, 1):
        verdict = audit(daemon)
        assert (verdict["partial"], verdict["names"], verdict["gaps"]) == (True, len(claims[0]), 0)
        assert Cli(daemon).json("audit", exits=3) == verdict
        assert [each["state"] for each in ranges(daemon)] == ["serving", "unavailable"]
        for command in [("RANGES",), ("TOP",), ("INSPECT", NS, "alice")]:
            assert report(daemon, *command)["partial"], command
    assert_sound(daemon, names=400)
