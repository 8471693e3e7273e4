#include "net/server.h"

enum {
    READERS_PER_CORE = 4 // they mostly wait for the disk
};

static enum status load_certificate(struct server *server, struct fault *fault)
{
    const struct server_settings *settings = &server->settings;
    if ((settings->tls_cert == NULL) != (settings->tls_key == NULL))
        return FAIL(fault, STATUS_ERR, "--tls-cert and --tls-key go together; give both");
    if (settings->tls_cert == NULL)
        return STATUS_OK;
    return tls_identity_load(&server->tls, settings->tls_cert, settings->tls_key, fault);
}

static enum status open_doors(struct server *server, struct fault *fault)
{
    const struct server_settings *settings = &server->settings;
    struct listener *listener = &server->listener;
    listener->flag = "--listen";
    listener->protection = (struct protection){
        .has_tokens = server->crew.node.charter->tokens->count > 0,
        .has_tls = settings->tls_cert != NULL,
        .insecure_no_tokens = settings->insecure_no_tokens,
        .insecure_no_tls = settings->insecure_no_tls,
    };
    if (settings->listen != NULL)
        TRY(listener_add_tcp(listener, settings->listen, fault));
    for (unsigned i = 0; i < settings->inherited_count; i++)
        TRY(listener_add_inherited(listener, settings->inherited[i], fault));
    if (settings->unix_path != NULL)
        TRY(listener_add_unix(listener, settings->unix_path, fault));
    if (listener->door_count == 0)
        return FAIL(fault, STATUS_ERR, "there is nothing to listen on; give --listen or --unix");
    return STATUS_OK;
}

enum status server_open(struct server *server, struct node node, struct server_settings settings,
                        struct fault *fault)
{
    *server = (struct server){.settings = settings, .crew.node = node};
    struct crew *crew = &server->crew;
    crew->undrained = node.core_count;
    if (settings.tls_cert != NULL)
        tls_identity_open(&server->tls, settings.tls_memory);
    TRY(load_certificate(server, fault));
    TRY(open_doors(server, fault));
    for (unsigned core = 0; core < node.core_count; core++) {
        TRY(reactor_open(crew, core, settings.front_memory, fault));
        crew->reactors[core]->front.tls = settings.tls_cert != NULL ? &server->tls : NULL;
    }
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
    TRY(helpers_start(&crew->helpers[LANE_JOB], LANE_JOB, 1, reactor_post, fault));
    for (; server->thread_count < node->core_count; server->thread_count++)
        TRY(start_reactor(server, server->thread_count, fault));
    return STATUS_OK;
}

enum status server_reload(struct server *server, struct fault *fault)
{
    const struct node *node = &server->crew.node;
    node->guests[node_steward(node)]->reload_wanted = true;
    reactor_ring_bell(server->crew.reactors[node_core_of(node, node_steward(node))]);
    return load_certificate(server, fault);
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
    if (server->settings.tls_cert != NULL)
        tls_identity_close(&server->tls);
}
