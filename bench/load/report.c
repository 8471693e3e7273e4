#include "bench/load/report.h"

#include <jansson.h>
#include <stdio.h>

static json_t *describe_latency(const struct tally *tally)
{
    static const struct {
        const char *name;
        double share;
    } marks[] = {{"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p99.9", 0.999}, {"max", 1}};
    json_t *latency = json_object();
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        json_object_set_new(latency, marks[i].name,
                            json_real((double)tally_latency_ns(tally, marks[i].share) / 1e3));
    return latency;
}

static json_t *describe_histogram(const struct tally *tally)
{
    json_t *buckets = json_array();
    for (size_t i = 0; i < TALLY_BUCKETS; i++)
        if (tally->by_latency[i] > 0)
            json_array_append_new(buckets, json_pack("[fI]", (double)tally_bucket_top_ns(i) / 1e3,
                                                     (json_int_t)tally->by_latency[i]));
    return buckets;
}

static json_t *describe_seconds(const struct tally *tally)
{
    json_t *rates = json_array();
    for (size_t i = 0; i < tally_whole_seconds(tally); i++)
        json_array_append_new(rates, json_integer((json_int_t)tally->by_second[i]));
    return rates;
}

// The unfinished second counts with the one before it, so that a stall at the end shows.
static json_t *describe_slowest(const struct tally *tally)
{
    size_t seconds = tally_whole_seconds(tally);
    if (seconds < 2)
        return json_null();
    uint64_t slowest = UINT64_MAX;
    uint64_t rest = tally->replies;
    for (size_t i = 0; i < seconds; i++) {
        slowest = min_u64(slowest, tally->by_second[i]);
        rest -= i + 1 < seconds ? tally->by_second[i] : 0;
    }
    uint64_t rest_ns = tally->elapsed_ns - (seconds - 1) * NS_PER_S;
    return json_integer((json_int_t)min_u64(slowest, rest * NS_PER_S / rest_ns));
}

static json_t *describe(const struct plan *plan, const struct tally *tally)
{
    double seconds = (double)tally->elapsed_ns / (double)NS_PER_S;
    // clang-format off
    return json_pack("{ss ss ss% sI sI sI sI sI sf sf so so so so}",
        "workload", plan->workload->name,
        "protocol", plan->wire->name,
        "namespace", plan->namespace.bytes, plan->namespace.length,
        "connections", (json_int_t)plan->connections,
        "depth", (json_int_t)plan->depth,
        "batch", (json_int_t)plan->material->batch,
        "skipped_lines", (json_int_t)plan->material->names.skipped,
        "requests", (json_int_t)tally->replies,
        "seconds", seconds,
        "rate", (double)tally->replies / seconds,
        "slowest_second", describe_slowest(tally),
        "latency_us", describe_latency(tally),
        "per_second", describe_seconds(tally),
        "histogram_us", describe_histogram(tally));
    // clang-format on
}

static double number(const json_t *report, const char *key)
{
    return json_number_value(json_object_get(report, key));
}

static const char *string(const json_t *report, const char *key)
{
    return json_string_value(json_object_get(report, key));
}

static void print_text(const json_t *report)
{
    printf("workload    %s over %s, %.0f x %.0f, in %s\n", string(report, "workload"),
           string(report, "protocol"), number(report, "connections"), number(report, "depth"),
           string(report, "namespace"));
    if (number(report, "skipped_lines") > 0)
        printf("skipped     %.0f lines that are no names, or repeats once folded\n",
               number(report, "skipped_lines"));
    printf("requests    %.0f in %.3f s, every answer checked\n", number(report, "requests"),
           number(report, "seconds"));
    printf("rate        %.0f a second", number(report, "rate"));
    if (number(report, "batch") > 1)
        printf(" (%.0f IDs)", number(report, "rate") * number(report, "batch"));
    if (!json_is_null(json_object_get(report, "slowest_second")))
        printf(", %.0f in the slowest", number(report, "slowest_second"));
    printf("\nlatency us");
    const char *mark = NULL;
    json_t *latency = NULL;
    json_object_foreach(json_object_get(report, "latency_us"), mark, latency)
        printf("  %s %.1f", mark, json_number_value(latency));
    printf("\n");
}

enum status report_print(const struct plan *plan, const struct tally *tally, bool as_json,
                         struct fault *fault)
{
    json_t *report = describe(plan, tally);
    if (!report)
        return FAIL(fault, STATUS_IO, "no memory for the report");
    if (as_json) {
        json_dumpf(report, stdout, JSON_REAL_PRECISION(10));
        printf("\n");
    } else {
        print_text(report);
    }
    json_decref(report);
    if (fflush(stdout) != 0 || ferror(stdout))
        return FAIL(fault, STATUS_IO, "cannot write the report: %m");
    return STATUS_OK;
}
