"""The works that are compared, and the goals that dibs must reach in each."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from comparison import scripts
from comparison.expiry import MassExpiry
from comparison.imports import Import
from comparison.loads import Commands, DibsBench, ValkeyBenchmark
from comparison.moves import Skew, ThereAndBack
from comparison.pairs import serving_pair
from comparison.servers import DIBS, PEERS, Server, serving
from comparison.setup import Setup
from comparison.trials import OverTls, Restart, Steady, Trial


@dataclass(frozen=True)
class Side:
    label: str
    server: str
    trial: Trial
    start: Callable[[str, Setup], AbstractContextManager[Server]] = serving


@dataclass(frozen=True)
class Goal:
    """The first side must be `times` better than the best of the others.

    Or than `ceiling`, or than its own figure `baseline`, if one of those is given.
    """

    figure: str
    times: float
    ceiling: float | None = None
    baseline: str | None = None


@dataclass(frozen=True)
class Work:
    title: str
    sides: list[Side]
    goals: list[Goal]


def against_peers(title: str, trial: Trial, *goals: Goal) -> Work:
    return Work(title, [Side(name, name, trial) for name in (DIBS, *PEERS)], list(goals))


def binary_against_resp(connections: int, depth: int) -> Work:
    sides = [
        Side(f"dibs, {protocol}", DIBS, Steady(DibsBench("fresh", protocol, connections, depth)))
        for protocol in ("binary", "resp")
    ]
    return Work(f"binary against RESP, {connections} x {depth}", sides, [Goal("rate", 1)])


def import_against_claims(title: str, trial: Import) -> Work:
    claims = Side("dibs, CLAIM 16 x 64", DIBS, Steady(DibsBench("fresh", "binary", 16, 64)))
    return Work(title, [Side("dibs import", DIBS, trial), claims], [Goal("rate", 0.5)])


CLAIM = Commands(
    dibs="CLAIM default user:__rand_int__ owner-__rand_int__",
    peer="SET user:__rand_int__ owner-__rand_int__ NX",
)
NEXTID = Commands(dibs="NEXTID", peer="INCR id", names_each=0, peer_counters=1)
RESERVE_THEN_CONFIRM = Commands(
    dibs="RESERVE default user:__rand_1st__ owner-__rand_2nd__ 900000 ';' "
    "CONFIRM default user:__rand_1st__ owner-__rand_2nd__",
    peer="SET user:__rand_1st__ owner-__rand_2nd__ NX GET PX 900000 ';' "
    f"EVALSHA {scripts.CONFIRM.sha} 1 user:__rand_1st__ owner-__rand_2nd__",
    peer_scripts=(scripts.CONFIRM,),
)
CLAIM_TWO = Commands(
    dibs="MCLAIM owner-__rand_int__ 2 default user:__rand_1st__ default mail:__rand_1st__",
    peer=f"EVALSHA {scripts.CLAIM_TWO.sha} 2 user:__rand_1st__ mail:__rand_1st__ "
    "owner-__rand_int__",
    names_each=2,
    peer_scripts=(scripts.CLAIM_TWO,),
)

# At least four seconds of IDs, whatever the size.
ID_BATCHES = Steady(
    DibsBench("ids", "resp", 4, 4, batch=1000),
    size=0.002,
    least=4 * 4096,
    units=1000,
    skips_first_second=True,
)

WORKS = {
    "claims-16x64": against_peers(
        "fresh claims, 16 x 64", Steady(ValkeyBenchmark(CLAIM, 16, 64)), Goal("rate", 3)
    ),
    "claims-32x256": against_peers(
        "fresh claims, 32 x 256", Steady(ValkeyBenchmark(CLAIM, 32, 256)), Goal("rate", 3)
    ),
    "claims-1x1": against_peers(
        "one claim at a time",
        Steady(ValkeyBenchmark(CLAIM, 1, 1), size=0.002),
        Goal("median_us", 2),
    ),
    "claims-64x1": against_peers(
        "fresh claims, 64 x 1", Steady(ValkeyBenchmark(CLAIM, 64, 1), size=0.05), Goal("rate", 1)
    ),
    "reserve-16x64": against_peers(
        "reserve then confirm, 16 x 64",
        Steady(ValkeyBenchmark(RESERVE_THEN_CONFIRM, 16, 64), size=0.5),
        Goal("rate", 3),
    ),
    "mclaim-16x64": against_peers(
        "two names at once, 16 x 64",
        Steady(ValkeyBenchmark(CLAIM_TWO, 16, 64), size=0.5),
        Goal("rate", 2),
    ),
    "expiry": Work(
        "claims during a mass expiry",
        [Side(DIBS, DIBS, MassExpiry(size=0.05, rate=50_000))],
        [Goal("p99_us", 0.5, baseline="p99_before_us")],
    ),
    "ids-16x64": against_peers(
        "NEXTID against INCR, 16 x 64",
        Steady(ValkeyBenchmark(NEXTID, 16, 64), skips_first_second=True),
        Goal("rate", 3),
    ),
    "ids-1000": Work(
        "NEXTID 1000", [Side(DIBS, DIBS, ID_BATCHES)], [Goal("rate", 0.95, ceiling=4_096_000)]
    ),
    "restart": against_peers(
        "restart after kill -9",
        Restart(ValkeyBenchmark(CLAIM, 16, 64)),
        Goal("first_answer_s", 20),
        Goal("full_speed_s", 5),
    ),
    "move": Work(
        "a range there and back, 16 x 64",
        [Side(name, name, ThereAndBack(), serving_pair) for name in (DIBS, "valkey")],
        [
            Goal("moved_rate", 2),
            Goal("pause_us", 1, ceiling=5000),
            Goal("rate", 0.7, baseline="rate_before"),
        ],
    ),
    "balance": Work(
        "90% of the load on one shard",
        [Side(DIBS, DIBS, Skew(0.9), serving_pair)],
        [Goal("even_s", 1, ceiling=30)],
    ),
    "binary-16x64": binary_against_resp(16, 64),
    "binary-32x256": binary_against_resp(32, 256),
    "tls-16x64": Work(
        "TLS against plain, 16 x 64",
        [
            Side("dibs, TLS", DIBS, OverTls(Steady(ValkeyBenchmark(CLAIM, 16, 64)))),
            Side("dibs, plain", DIBS, Steady(ValkeyBenchmark(CLAIM, 16, 64))),
        ],
        [Goal("rate", 0.7)],
    ),
    "import": import_against_claims(
        "import of CSV against CLAIM", Import("name,owner\n", "user:{0:012},owner-{0:012}\n")
    ),
    "import-jsonl": import_against_claims(
        "import of JSON Lines against CLAIM",
        Import("", '{{"name": "user:{0:012}", "owner": "owner-{0:012}"}}\n'),
    ),
}
