#include "tools/dibsd/pulse.h"

static void come_back(struct task *task)
{
    atomic_store(&CONTAINER_OF(task, struct probe, task)->out, false);
}

bool pulse_take(struct pulse *pulse, struct crew *crew, unsigned *late)
{
    for (*late = 0; *late < crew->node.core_count; ++*late)
        if (atomic_load(&pulse->probes[*late].out))
            return false;
    for (unsigned core = 0; core < crew->node.core_count; core++) {
        struct probe *probe = &pulse->probes[core];
        probe->task = (struct task){.finish = come_back, .home = &crew->reactors[core]->host};
        atomic_store(&probe->out, true);
        reactor_post(&probe->task);
    }
    return true;
}
