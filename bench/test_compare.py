"""The arithmetic of compare.py, on figures that are made up."""

import pytest
from comparison.expiry import p99_us
from comparison.loads import Run, distinct_draws, parse_valkey_benchmark
from comparison.report import verdicts
from comparison.trials import Sample, reaches


def test_progress_is_read_from_valkey_benchmark_with_its_stalls():
    run = parse_valkey_benchmark(
        "X: rps=0.0 (overall: -nan) avg_msec=-nan (overall: -nan) 0 requests\r"
        "X: rps=4000.0 (overall: 4000.0) avg_msec=0.6 (overall: 0.6) 1000 requests\r"
        "X: rps=0.0 (overall: 2000.0) avg_msec=-nan (overall: 0.6) 1000 requests\r"
        "  3000 requests completed in 0.60 seconds\n"
        "  throughput summary: 5000.00 requests per second\n"
        "  latency summary (msec):\n"
        "    avg   min   p50   p95   p99   max\n"
        "  0.070 0.032 0.063 0.071 0.103 0.983\n"
    )
    assert run.progress == [(0, 0), (0.25, 1000), (0.5, 1000), (0.6, 3000)]
    assert (run.median_us, run.p99_us) == pytest.approx((63, 103))
    assert run.rate(0.125, 0.5) == pytest.approx(500 / 0.375)


def test_a_burst_is_not_full_speed():
    counts = [0, 250, 260, 270, 280, 530, 780, 1030, 1280]
    run = Run([(tick / 4, count) for tick, count in enumerate(counts)], 0, 0)
    assert reaches(run, 900) == 1
    assert reaches(run, 1100) is None


def test_random_names_repeat_as_often_as_their_pairs_predict():
    same = (2_000_000_000 + 3 * (2**31 - 2_000_000_000)) / 2**62
    assert 10**6 - distinct_draws(10**6) == pytest.approx(10**12 / 2 * same, rel=0.001)


def runs(figure, *values):
    return [Sample({figure: value}) for value in values]


@pytest.mark.parametrize(
    ("work", "figure", "rival", "ratio", "outcome"),
    [
        ("claims-16x64", "rate", "valkey", 0.25, "SHORT"),
        ("claims-1x1", "median_us", "redis", 2, "met"),
    ],
)
def test_the_median_is_judged_against_the_better_peer(work, figure, rival, ratio, outcome):
    samples = {
        "dibs": runs(figure, 900, 100, 90),
        "redis": runs(figure, 200),
        "valkey": runs(figure, 400),
    }
    [verdict] = verdicts({work: samples})
    assert (verdict.rival, verdict.ratio, verdict.outcome) == (rival, ratio, outcome)


def test_a_failed_check_voids_a_good_figure():
    samples = {"dibs": [Sample({"rate": 900}, ["holds no names"])], "redis": runs("rate", 100)}
    assert [verdict.outcome for verdict in verdicts({"claims-16x64": samples})] == ["VOID"]


@pytest.mark.parametrize(("during", "outcome"), [(600, "met"), (601, "SHORT")])
def test_a_mass_expiry_may_at_most_double_the_p99(during, outcome):
    samples = {"dibs": [Sample({"p99_us": during, "p99_before_us": 300})]}
    assert [verdict.outcome for verdict in verdicts({"expiry": samples})] == [outcome]


def test_the_p99_of_several_seconds_is_that_of_all_their_requests():
    calm, rough = [[100, 990], [200, 10]], [[150, 970], [900, 15], [5000, 15]]
    assert [p99_us(seconds) for seconds in ([calm], [rough], [calm, rough])] == [100, 5000, 900]


def test_a_move_is_judged_by_its_speed_its_pause_and_the_rate_that_it_keeps():
    ours = {"moved_rate": 300, "pause_us": 10_000, "rate": 80, "rate_before": 100}
    theirs = {"moved_rate": 100, "rate": 90, "rate_before": 90}
    judged = verdicts({"move": {"dibs": [Sample(ours)], "valkey": [Sample(theirs)]}})
    assert [(verdict.figure, verdict.ratio, verdict.outcome) for verdict in judged] == [
        ("moved_rate", 3, "met"),
        ("pause_us", 0.5, "SHORT"),
        ("rate", 0.8, "met"),
    ]
