#include "bench/micro/shim.h"

#include <benchmark/benchmark.h>

struct micro {
    benchmark::State &state;
};

void micro_add(const char *name, micro_function *function, const void *argument)
{
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the library keeps what it registers
    benchmark::RegisterBenchmark(name, [=](benchmark::State &state) {
        micro running{state};
        function(&running, argument);
    });
}

int micro_main(int count, char **words)
{
    benchmark::Initialize(&count, words);
    if (benchmark::ReportUnrecognizedArguments(count, words))
        return 2;
    size_t matched = benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
    return matched > 0 ? 0 : 2;
}

bool micro_next(struct micro *micro, size_t batch)
{
    return micro->state.KeepRunningBatch(static_cast<benchmark::IterationCount>(batch));
}

void micro_pause(struct micro *micro)
{
    micro->state.PauseTiming();
}

void micro_resume(struct micro *micro)
{
    micro->state.ResumeTiming();
}
