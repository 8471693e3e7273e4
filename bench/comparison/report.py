"""The medians of a sitting and its verdicts, as Markdown and as JSON."""

import json
import math
import os
import platform
import re
import statistics
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from comparison.setup import Setup
from comparison.trials import Sample
from comparison.works import WORKS, Goal

Samples = dict[str, list[Sample]]  # by side
Results = dict[str, Samples]  # by work


@dataclass(frozen=True)
class Figure:
    heading: str
    pattern: str
    more_is_better: bool = False

    def show(self, value: float | None) -> str:
        if value is None:
            return ""
        return "never" if math.isinf(value) else self.pattern.format(value)


FIGURES = {
    "rate": Figure("rate", "{:,.0f}/s", more_is_better=True),
    "slowest": Figure("slowest second", "{:,.0f}/s", more_is_better=True),
    "median_us": Figure("median latency", "{:,.0f} µs"),
    "p99_us": Figure("p99", "{:,.0f} µs"),
    "p99_before_us": Figure("p99 before", "{:,.0f} µs"),
    "worst_p99_us": Figure("worst second's p99", "{:,.0f} µs"),
    "expired": Figure("expired", "{:,.0f}"),
    "sweep_s": Figure("swept within", "{:,.0f} s"),
    "rate_before": Figure("rate before", "{:,.0f}/s", more_is_better=True),
    "moved_rate": Figure("names moved", "{:,.0f}/s", more_is_better=True),
    "handed_rate": Figure("names handed over", "{:,.0f}/s", more_is_better=True),
    "range_names": Figure("names in the range", "{:,.0f}"),
    "pause_us": Figure("longest pause", "{:,.0f} µs"),
    "longest_us": Figure("longest wait", "{:,.0f} µs"),
    "longest_before_us": Figure("longest wait before", "{:,.0f} µs"),
    "errors": Figure("errors", "{:,.0f}"),
    "even_s": Figure("even after", "{:.1f} s"),
    "share_before": Figure("busiest shard before", "{:.0%}"),
    "share": Figure("busiest shard", "{:.0%}"),
    "moves": Figure("moves", "{:,.0f}"),
    "cpu_ns": Figure("CPU each", "{:,.0f} ns"),
    "cpu_after_s": Figure("CPU afterwards", "{:.2f} s"),
    "generator_busy": Figure("generator busy", "{:.0%}"),
    "peak_mib": Figure("peak memory", "{:,.0f} MiB"),
    "limit_mib": Figure("--memory", "{:,.0f} MiB"),
    "names": Figure("names", "{:,.0f}"),
    "first_answer_s": Figure("first right answer", "{:.3f} s"),
    "full_speed_s": Figure("full speed", "{:.2f} s"),
}


def medians(samples: list[Sample]) -> dict[str, float]:
    """Of the figures that every run has."""
    return {
        name: statistics.median(sample.figures[name] for sample in samples)
        for name in FIGURES
        if all(name in sample.figures for sample in samples)
    }


@dataclass(frozen=True)
class Verdict:
    work: str
    figure: str
    ours: float
    rival: str
    theirs: float
    ratio: float  # above 1 where dibs is better
    target: float
    outcome: str


def judge(work: str, goal: Goal, samples: Samples) -> Verdict | None:
    """None if dibs, or all that it is compared with, was left out."""
    rows = {side: medians(runs) for side, runs in samples.items()}
    values = {side: row[goal.figure] for side, row in rows.items() if goal.figure in row}
    ours = values.pop(WORKS[work].sides[0].label, None)
    if goal.ceiling:
        values = {"the limit": goal.ceiling}
    if goal.baseline and ours is not None:
        own = rows[WORKS[work].sides[0].label]
        values = {FIGURES[goal.baseline].heading: own[goal.baseline]}
    if ours is None or not values:
        return None
    rising = FIGURES[goal.figure].more_is_better
    rival = sorted(values, key=values.__getitem__, reverse=rising)[0]
    ratio = ours / values[rival] if rising else values[rival] / ours
    outcome = "met" if ratio >= goal.times else "SHORT"
    if any(sample.faults for runs in samples.values() for sample in runs):
        outcome = "VOID"
    return Verdict(work, goal.figure, ours, rival, values[rival], ratio, goal.times, outcome)


def verdicts(results: Results) -> list[Verdict]:
    judged = (judge(work, goal, results[work]) for work in results for goal in WORKS[work].goals)
    return [verdict for verdict in judged if verdict]


def faults(results: Results) -> list[str]:
    return [
        f"{work}, run {number}: {side} {fault}"
        for work, samples in results.items()
        for side, runs in samples.items()
        for number, sample in enumerate(runs, 1)
        for fault in sample.faults
    ]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


def describe_machine(setup: Setup) -> dict[str, str]:
    model = re.search(r"^Model name: *(.*)", output_of("env", "LC_ALL=C", "lscpu"), re.M)
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return {
        "CPU": f"{os.cpu_count()} x {model[1] if model else platform.machine()}",
        "memory": f"{memory / 2**30:.0f} GiB",
        "kernel": platform.release(),
        "file system": output_of("findmnt", "-fno", "FSTYPE", "-T", setup.data),
        **{
            name: output_of(path, "--version").partition(" sha=")[0]
            for name, path in setup.programs.items()
        },
    }


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def verdict_row(verdict: Verdict) -> list[str]:
    figure = FIGURES[verdict.figure]
    return [
        *(WORKS[verdict.work].title, figure.heading, figure.show(verdict.ours)),
        f"{figure.show(verdict.theirs)} ({verdict.rival})",
        *(f"{verdict.ratio:.2f} x", f"{verdict.target:g} x", verdict.outcome),
    ]


def details(results: Results) -> str:
    rows = [
        (work, side, medians(runs))
        for work, samples in results.items()
        for side, runs in samples.items()
    ]
    shown = [name for name in FIGURES if any(name in figures for _, _, figures in rows)]
    return table(
        ["work", "server", *(FIGURES[name].heading for name in shown)],
        ([work, side, *(FIGURES[n].show(row.get(n)) for n in shown)] for work, side, row in rows),
    )


def markdown(results: Results, sitting: dict[str, str]) -> str:
    headings = ["work", "figure", "dibs", "best rival", "better by", "target", ""]
    checks = faults(results) or ["Every run held the expected names, on its CPU, within --memory."]
    parts = [
        table(headings, map(verdict_row, verdicts(results))),
        details(results),
        "\n".join(f"- {line}" for line in checks),
        table(["sitting", ""], sitting.items()),
    ]
    return "\n\n".join(parts)


def as_json(results: Results, sitting: dict[str, str]) -> str:
    document = {
        "sitting": sitting,
        "verdicts": [asdict(verdict) for verdict in verdicts(results)],
        "works": {
            work: {
                side: {"median": medians(runs), "runs": [asdict(sample) for sample in runs]}
                for side, runs in samples.items()
            }
            for work, samples in results.items()
        },
    }
    # JSON has no infinity: "never" becomes null.
    return json.dumps(json.loads(json.dumps(document), parse_constant=lambda _: None), indent=2)
