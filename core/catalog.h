// A store's namespaces. Constant once made, so any thread may read it; a change makes a new one.
#pragma once

#include "core/policy.h"
#include "core/skeleton.h"

struct space {
    uint16_t number; // in its keys; `default` is 0
    struct text name;
    struct policy policy;
};

struct catalog;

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
