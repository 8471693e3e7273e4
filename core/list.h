// An intrusive first-in first-out list. All zeroes is an empty one.
#pragma once

#include <stddef.h>

struct link {
    struct link *next;
};

struct list {
    struct link *first;
    struct link *last;
};

// Moves all of `more` to the end of `list`.
static inline void list_append(struct list *list, struct list *more)
{
    if (more->first == NULL)
        return;
    if (list->first == NULL)
        list->first = more->first;
    else
        list->last->next = more->first;
    list->last = more->last;
    *more = (struct list){0};
}

static inline void list_push(struct list *list, struct link *link)
{
    link->next = NULL;
    list_append(list, &(struct list){link, link});
}

static inline void list_push_front(struct list *list, struct link *link)
{
    if (list->first == NULL)
        list->last = link;
    link->next = list->first;
    list->first = link;
}

// Returns the item, whose link is its first member, or NULL.
static inline void *list_pop(struct list *list)
{
    struct link *link = list->first;
    if (link != NULL)
        list->first = link->next;
    return link;
}

// Empties the list and returns what it held.
static inline struct list list_take(struct list *list)
{
    struct list taken = *list;
    *list = (struct list){0};
    return taken;
}
