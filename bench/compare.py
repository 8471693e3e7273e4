#!/usr/bin/python3
"""Measure dibs beside Redis and Valkey, with the same generator and the same durability.

Each run starts a server on an empty store and a free loopback port, with all its threads on one
CPU and the generator on another. Works that move names share both CPUs. Servers take turns, and
medians are reported. It exits 1 if a run or one of its checks fails; a missed target is only
reported.
"""

import argparse
import os
import shutil
import signal
import sys
from pathlib import Path

from comparison import report
from comparison.servers import DIBS, PEERS, program_of
from comparison.setup import BenchError, Setup
from comparison.works import WORKS, Side

EPILOG = """\
works:
{works}

Redis 8, Valkey 9 and valkey-benchmark are on conda-forge. Keep them apart, as Valkey's package
has a redis-server of its own:
  micromamba create -p ./build-redis -c conda-forge redis-server
  micromamba create -p ./build-valkey -c conda-forge valkey-server
  bench/compare.py --redis build-redis/bin --valkey build-valkey/bin
"""
SEEDS_PER_RUN = 100  # a trial may use the ones that follow its own


def positive(word: str) -> int:
    if not word.isdecimal() or int(word) == 0:
        raise argparse.ArgumentTypeError("takes a whole number above 0")
    return int(word)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=EPILOG.format(works="\n".join(f"  {n:15} {w.title}" for n, w in WORKS.items())),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    servers = [DIBS, *PEERS]
    add = parser.add_argument
    add("--works", nargs="+", choices=WORKS, default=list(WORKS), metavar="WORK", help="(all)")
    add("--servers", nargs="+", choices=servers, default=servers, help="(all)")
    add("--names", type=positive, default=20_000_000, help="the size of a work (%(default)s)")
    add("--runs", type=positive, default=3, help="of each work on each server (%(default)s)")
    add("--build", type=Path, default="build", metavar="DIR", help="of dibs (%(default)s)")
    for peer in PEERS:
        add(f"--{peer}", type=Path, metavar="DIR", help=f"where {peer}'s programs are (on PATH)")
    add("--data", type=Path, metavar="DIR", help="for the stores, on a real disk (the build's)")
    add("--cpus", nargs=2, type=int, metavar=("SERVER", "LOAD"), help="(the first two)")
    add("--memory", metavar="SIZE", help="for dibsd (its default)")
    add("--json", type=Path, metavar="FILE", help="also write every run's figures there")
    return parser.parse_args()


def find_programs(arguments: argparse.Namespace) -> dict[str, Path]:
    sources = {"valkey-benchmark": "valkey", "dibs-bench": "build", "dibs": "build"}
    sources |= {program_of(name): "build" if name == DIBS else name for name in arguments.servers}
    programs = {}
    for name, flag in sources.items():
        folder = arguments.build / "bin" if flag == "build" else getattr(arguments, flag)
        found = shutil.which(name, path=folder)
        if not found:
            raise BenchError(f"{name} is not in {folder or 'PATH'}; give --{flag} (see --help)")
        programs[name] = Path(found).absolute()
    if "redis-server" in programs and programs["redis-server"].resolve().name == "valkey-server":
        raise BenchError("the redis-server that was found is Valkey's; give --redis (see --help)")
    return programs


def make_setup(arguments: argparse.Namespace) -> Setup:
    allowed = sorted(os.sched_getaffinity(0))
    cpus = arguments.cpus or allowed[:2]
    if len(set(cpus) & set(allowed)) != 2:
        raise BenchError(f"it takes two different CPUs, and this process may use {allowed}")
    programs = find_programs(arguments)
    data = (arguments.data or arguments.build).absolute()
    if not data.is_dir():
        raise BenchError(f"{data} is not a folder; give --data")
    return Setup(programs, data, cpus[0], cpus[1], arguments.names, arguments.memory)


def measure(work: str, sides: list[Side], runs: int, setup: Setup) -> report.Samples:
    samples: report.Samples = {side.label: [] for side in sides}
    for run in range(runs):
        first = run % len(sides)  # so that no side always follows the same one
        for side in sides[first:] + sides[:first]:
            os.sync()  # the last run's writes must not land in this one
            with side.start(side.server, setup) as server:
                sample = side.trial.run(server, 1 + run * SEEDS_PER_RUN)
            samples[side.label].append(sample)
            figures = [goal.figure for goal in WORKS[work].goals if goal.figure in sample.figures]
            news = [report.FIGURES[f].show(sample.figures[f]) for f in figures] + sample.faults
            print(f"{work}, run {run + 1}, {side.label}: {'; '.join(news)}", file=sys.stderr)
    return samples


def compare(arguments: argparse.Namespace) -> bool:
    """Whether every check held."""
    setup = make_setup(arguments)
    os.sched_setaffinity(0, {setup.load_cpu})
    sitting = {
        "size": f"{setup.names:,} names, median of {arguments.runs}",
        **report.describe_machine(setup),
    }
    results: report.Results = {}
    try:
        for work in arguments.works:
            if sides := [side for side in WORKS[work].sides if side.server in arguments.servers]:
                results[work] = measure(work, sides, arguments.runs, setup)
    finally:  # the works that were finished are worth having, whatever stopped the next
        if results:
            print(report.markdown(results, sitting))
            if arguments.json:
                arguments.json.write_text(report.as_json(results, sitting) + "\n")
    if not results:
        raise BenchError("none of those works runs on those servers")
    return not report.faults(results)


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that servers are ended too
    try:
        sys.exit(0 if compare(parse_arguments()) else 1)
    except (BenchError, OSError) as error:
        sys.exit(f"compare.py: {error}")
    except KeyboardInterrupt:
        sys.exit("compare.py: interrupted")


if __name__ == "__main__":
    main()
