// A store's namespaces. Constant once made, so any thread may read it; a change makes a new one.
#pragma once

#include "core/names/policy.h"
#include "core/names/skeleton.h"

struct json_t;

struct space {
    uint16_t number; // in its keys; `default` is 0
    struct text name;
    struct policy policy;
    const char *preset; // that it was made from, or NULL
};

struct catalog;

enum {
    CATALOG_RULES_MOST = 6 << 20 // bytes, for the name rules of all namespaces
};

// NULL if there is none.
const struct space *catalog_find(const struct catalog *catalog, struct text name);
const struct space *catalog_at(const struct catalog *catalog, uint16_t number);

// NULL until a namespace has the look-alike guard.
const struct skeletons *catalog_skeletons(const struct catalog *catalog);

// A catalog of `default` alone.
struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);

enum catalog_change {
    CATALOG_CREATE,
    CATALOG_SET,
};

// Makes a catalog with one namespace added or changed. `settings` is JSON, or empty. Slow.
MUST_CHECK enum status catalog_with(const struct catalog *catalog, const struct folder *folder,
                                    enum catalog_change change, struct text name,
                                    struct text settings, struct catalog **next,
                                    struct fault *fault);

// JSON for free(), of at most LIMIT_DOCUMENT bytes: one namespace's whole policy or, with NULL, a
// list of all.
char *catalog_describe(const struct catalog *catalog, const struct space *space);

// The stored form: every policy in full, so that it owes nothing to presets or defaults.
struct json_t *catalog_to_json(const struct catalog *catalog);

// Shares the skeletons, which may be NULL. Returns NULL if the JSON is not a whole catalog.
struct catalog *catalog_from_json(struct json_t *json, struct skeletons *skeletons);
