// How work reaches a core from other threads: a lock-free stack that takes a whole batch in one
// atomic step, and gives up all that it has in another. Each sender's order is kept. It needs no
// limit of its own, since all that it carries was counted when it was made (P8).
#pragma once

#include "core/list.h"

#include <stdatomic.h>
#include <stdbool.h>

struct mailbox {
    _Atomic(struct link *) newest;
};

// Any thread. `batch` was built with list_push_front, is not empty, and is emptied.
static inline void mailbox_post(struct mailbox *mailbox, struct list *batch)
{
    struct link *older = atomic_load_explicit(&mailbox->newest, memory_order_relaxed);
    do
        batch->last->next = older;
    while (!atomic_compare_exchange_weak(&mailbox->newest, &older, batch->first));
    *batch = (struct list){0};
}

static inline bool mailbox_has_mail(struct mailbox *mailbox)
{
    return atomic_load(&mailbox->newest) != NULL;
}

// The owner's thread. Oldest first.
static inline struct list mailbox_collect(struct mailbox *mailbox)
{
    struct list mail = {0};
    if (!mailbox_has_mail(mailbox))
        return mail;
    struct list newest_first = {atomic_exchange(&mailbox->newest, NULL), NULL};
    for (struct link *link; (link = list_pop(&newest_first)) != NULL;)
        list_push_front(&mail, link);
    return mail;
}
