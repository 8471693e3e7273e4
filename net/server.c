#include "net/server.h"

enum {
    READERS_PER_CORE = 4 // they mostly wait for the disk
};

enum status server_open(struct server *server, struct node node, struct server_settings settings,
                        struct fault *fault)
{
    *server = (struct server){.settings = settings, .crew.node = node};
    struct crew *crew = &server->crew;
    crew->undrained = node.core_count;
    TRY(listener_open(&server->listener, settings.listen, fault));
    for (unsigned core = 0; core < node.core_count; core++)
        TRY(reactor_open(crew, core, settings.front_memory, fault));
    server->listener.crew = crew;
    server->listener.ring = &crew->reactors[0]->ring;
    server->listener.most_connections = settings.most_connections;
    crew->reactors[0]->listener = &server->listener;
    return STATUS_OK;
}

static enum status start_reactor(struct server *server, unsigned core, struct fault *fault)
{
    cpu_set_t cpu;
    CPU_ZERO(&cpu);
    CPU_SET(server->settings.cpus[core], &cpu);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setaffinity_np(&attributes, sizeof cpu, &cpu);
    int error = pthread_create(&server->threads[core], &attributes, reactor_run,
                               server->crew.reactors[core]);
    pthread_attr_destroy(&attributes);
    errno = error;
    if (error != 0)
        return FAIL(fault, STATUS_IO, "cannot start a thread on CPU %u: %m; check --cpus",
                    server->settings.cpus[core]);
    return STATUS_OK;
}

enum status server_start(struct server *server, struct fault *fault)
{
    struct crew *crew = &server->crew;
    const struct node *node = &crew->node;
    for (unsigned shard = 0; shard <= node_steward(node); shard++)
        reactor_take_guest(crew->reactors[node_core_of(node, shard)], shard, node->guests[shard]);
    TRY(helpers_start(&crew->helpers[LANE_READ], LANE_READ, READERS_PER_CORE * node->core_count,
                      reactor_post, fault));
    TRY(helpers_start(&crew->helpers[LANE_CHORE], LANE_CHORE, node->core_count, reactor_post,
                      fault));
    for (; server->thread_count < node->core_count; server->thread_count++)
        TRY(start_reactor(server, server->thread_count, fault));
    return STATUS_OK;
}

void server_close(struct server *server)
{
    struct crew *crew = &server->crew;
    atomic_store(&crew->stopping, true);
    for (unsigned core = 0; core < server->thread_count; core++)
        reactor_ring_bell(crew->reactors[core]);
    for (unsigned core = 0; core < server->thread_count; core++)
        pthread_join(server->threads[core], NULL);
    for (unsigned lane = 0; lane < LANE_COUNT; lane++)
        helpers_stop(&crew->helpers[lane]);
    for (unsigned core = 0; core < LIMIT_CORES && crew->reactors[core] != NULL; core++)
        reactor_close(crew->reactors[core]);
    listener_close(&server->listener);
}
