// Answers the commands that are about the node as a whole, one at a time, and lends the director a
// disk. It is the only one that replaces anything in the charter. A core runs it, as a guest beside
// the shards.
//
// A request takes back JSON as its document, or the cause of an error.
#pragma once

#include "core/ranges/director.h"
#include "storage/export.h"

#include <jansson.h>

// What the request in hand waits for.
enum steward_wait {
    STEWARD_FOR_SURVEY,
    STEWARD_FOR_MAP,
    STEWARD_FOR_HOLDER, // to be imposed
    STEWARD_FOR_SCRUBS,
    STEWARD_FOR_COPIES,
    STEWARD_FOR_CATALOG,
    STEWARD_FOR_TOKENS,
    STEWARD_FOR_FLUSH,
    STEWARD_FOR_PAGE,
};

struct export_work {
    struct export_query query;
    uint64_t flushed_move; // the epoch of a move that had been published before the last flush
    uint64_t give_up_us;
    struct task task;
    unsigned shard;
    uint64_t epoch; // of the map that named it
    char *page;
    struct fault fault;
};

// Runs the director's jobs that work on files.
struct deputy {
    void (*turn)(struct deputy *deputy, struct instant now);
    bool busy; // a helper is at work for it
};

struct steward {
    struct guest guest;
    struct charter *charter;
    const char *folder;
    struct db *db;         // set by whoever opens it, for exports
    struct deputy *deputy; // likewise; it may be NULL
    struct courier courier;
    struct director director;
    uint64_t now_us;

    struct task map_task;
    struct map *map; // the next one, and then the one that it replaced
    bool writing_map;
    bool map_fails;
    uint64_t write_map_us; // when to try again; NEVER unless that is due

    struct request *request; // in hand
    enum steward_wait wait;
    uint64_t round;
    unsigned answers_awaited;
    json_t *reply;
    struct task catalog_task;
    struct catalog *catalog; // as `map`
    struct export_work export;
    struct task token_task;
    struct tokens *tokens; // as `map`
    bool reloading;        // the tokens; no request is taken meanwhile
    struct list answered;
};

void steward_open(struct steward *steward, struct charter *charter, const char *folder);
void steward_close(struct steward *steward);

// The rest is for its commands.

// These end the request in hand. The first takes the JSON over.
void steward_reply(struct steward *steward, json_t *json);
void steward_refuse(struct steward *steward, enum status status, const char *why);
void steward_end_request(struct steward *steward);

// NSCREATE, NSSET and NSLIST. The namespace is the key, and the settings the document.
void steward_start_namespaces(struct steward *steward);

// EXPORT. The settings are the document. The second returns whether the wait has ended.
void steward_start_export(struct steward *steward);
bool steward_follow_flush(struct steward *steward);

// TOKENCREATE, TOKENLIST and TOKENREVOKE, whose label is the key. With no request in hand, reads
// the tokens' file again.
void steward_start_tokens(struct steward *steward);

// The others, once the shards have been surveyed. START is the hash, SHARD, JOB and the mode are
// the id, and RATE is the count.
void steward_start_ranges(struct steward *steward);
void steward_hear_copy(struct steward *steward, const struct request *answer);
