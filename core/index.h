// An intrusive hash table whose keys are already well spread. All zeroes is an empty one.
#pragma once

#include <stddef.h>
#include <stdint.h>

enum {
    INDEX_BUCKETS = 2048
};

// The first member of an item.
struct indexed {
    struct indexed *next;
    uint64_t key;
};

struct index {
    size_t count;
    struct indexed *buckets[INDEX_BUCKETS];
};

// Returns the item, or NULL.
static inline void *index_find(const struct index *index, uint64_t key)
{
    struct indexed *item = index->count == 0 ? NULL : index->buckets[key % INDEX_BUCKETS];
    while (item != NULL && item->key != key)
        item = item->next;
    return item;
}

static inline void index_add(struct index *index, struct indexed *item)
{
    item->next = index->buckets[item->key % INDEX_BUCKETS];
    index->buckets[item->key % INDEX_BUCKETS] = item;
    index->count++;
}

static inline void index_remove(struct index *index, struct indexed *item)
{
    struct indexed **at = &index->buckets[item->key % INDEX_BUCKETS];
    while (*at != item)
        at = &(*at)->next;
    *at = item->next;
    index->count--;
}

// All zeroes is the start of a walk.
struct walk {
    size_t bucket;
    struct indexed *next;
};

// Returns each item in turn, and then NULL. The last one returned may be removed.
static inline void *index_walk(const struct index *index, struct walk *walk)
{
    while (walk->next == NULL && walk->bucket < INDEX_BUCKETS && index->count > 0)
        walk->next = index->buckets[walk->bucket++];
    struct indexed *item = walk->next;
    if (item != NULL)
        walk->next = item->next;
    return item;
}
