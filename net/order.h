// Keeps a connection's requests for one name in order while some of them take another way than the
// rest, as those of a saga do, or those sent before a range moved. It lists the hashes of the
// requests that await their replies, but only for as long as that is so. On the connection's core.
#pragma once

#include "net/buffer.h"

#include <wchar.h>

// All zeroes is one that is not in use.
struct order {
    struct buffer tags; // oldest first; wide characters, so that wmemchr can search them
    size_t first;
    size_t watched; // how many of the oldest requests must be replied to before it can rest
};

static inline size_t order_count(const struct order *order)
{
    return order->tags.length / sizeof(wchar_t) - order->first;
}

static inline wchar_t *order_tags(const struct order *order)
{
    return (wchar_t *)(void *)order->tags.bytes + order->first;
}

// Hashes that are taken for one cost a wait, and no more.
static inline wchar_t order_tag(uint64_t hash)
{
    return (wchar_t)(hash & INT32_MAX);
}

static inline bool order_has(const struct order *order, uint64_t hash)
{
    return order_count(order) > 0 &&
           wmemchr(order_tags(order), order_tag(hash), order_count(order)) != NULL;
}

static inline void order_add(struct order *order, uint64_t hash)
{
    if (order->first > order_count(order)) {
        order->tags.length = order_count(order) * sizeof(wchar_t);
        memmove(order->tags.bytes, order_tags(order), order->tags.length);
        order->first = 0;
    }
    wchar_t tag = order_tag(hash);
    buffer_add(&order->tags, (struct text){(const char *)&tag, sizeof tag});
}

static inline void order_drop_oldest(struct order *order)
{
    order->first++;
    if (--order->watched == 0) {
        buffer_free(&order->tags);
        order->first = 0;
    }
}
