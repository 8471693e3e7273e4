// The network. It copies messages from node to node, mostly in order, and keeps core/courier.h's
// contract while it loses, delays and repeats them.
#pragma once

#include "tests/sim/node.h"

// Told as soon as a node gives the answer, since that is a promise even if it is never delivered.
// `by` is NULL if the request has been lost: on its way, or in a crash after it had `arrived`.
typedef void links_listener(void *context, struct request *request, const struct node *by,
                            bool arrived);

void links_call(struct request *request, struct node *to, links_listener *listener, void *context);
size_t links_open_calls(void);

// For a node's host.
void links_send(struct node *from, struct request *request, struct node *to);
void links_answer(struct node *from, struct request *request);
void links_note_crash(const struct node *node);

void links_end(void);
