#include "core/claims/ledger.h"

#include "core/claims/record.h"
#include "core/key.h"

#include <assert.h>

enum {
    CHANGE_HEAD_SIZE = 6
};

static struct text drafted(const struct ledger *ledger)
{
    return (struct text){ledger->draft.bytes, ledger->draft.length};
}

static struct change take_change(struct text *changes)
{
    const char *head = text_take(changes, CHANGE_HEAD_SIZE).bytes;
    struct change change = {.prior = (unsigned char)head[4]};
    change.key = text_take(changes, load_le16(head));
    change.value = text_take(changes, load_le16(head + 2));
    change.client = text_take(changes, (unsigned char)head[5]);
    return change;
}

static void add_change(struct draft *draft, const struct change *change)
{
    size_t size =
        CHANGE_HEAD_SIZE + change->key.length + change->value.length + change->client.length;
    assert(size <= sizeof draft->bytes - draft->length);
    char *to = draft->bytes + draft->length;
    to = store_le16(store_le16(to, (uint16_t)change->key.length), (uint16_t)change->value.length);
    *to++ = (char)change->prior;
    *to++ = (char)change->client.length;
    text_copy(text_copy(text_copy(to, change->key), change->value), change->client);
    draft->length += size;
}

bool ledger_read(struct ledger *ledger, struct text key, struct text *value)
{
    bool found = false;
    for (struct text rest = drafted(ledger); ledger->drafting && rest.length > 0;) {
        struct change change = take_change(&rest);
        if (text_equal(change.key, key)) {
            *value = change.value;
            found = true;
        }
    }
    return found || ledger->read(ledger, key, value);
}

static void count_reservations(struct ledger *ledger, struct plot *plot,
                               const struct change *change, enum name_state state)
{
    uint16_t space = key_namespace(change->key);
    bool was_live = change->prior == PRIOR_RESERVATION;
    if (was_live && state == NAME_RESERVED)
        return;
    if (was_live || change->prior == PRIOR_LAPSED_RESERVATION) {
        enum client_event ending = !was_live               ? CLIENT_EXPIRED
                                   : state == NAME_CLAIMED ? CLIENT_CONFIRMED
                                                           : CLIENT_CANCELLED;
        plot->tally.reservations--;
        ledger->endings.confirmed += ending == CLIENT_CONFIRMED;
        ledger->endings.expired += ending == CLIENT_EXPIRED;
        ledger->endings.cancelled += ending == CLIENT_CANCELLED;
        clients_note(&ledger->clients, space, change->client, ending);
    }
    struct record record;
    if (state == NAME_RESERVED && record_decode(change->value, &record)) {
        plot->tally.reservations++;
        clients_note(&ledger->clients, space, record.client, CLIENT_RESERVED);
    }
}

void ledger_change(struct ledger *ledger, const struct change *change)
{
    if (ledger->drafting) {
        add_change(&ledger->draft, change);
        return;
    }
    struct plot *plot = territory_find(&ledger->territory, key_hash(change->key));
    assert(plot != NULL); // P4
    plot->dirty = true;
    ledger->write(ledger, change->key, change->value);
    // Only a holder's form has a state.
    enum name_state state =
        change->value.length == 0 ? NAME_FREE : change->value.bytes[0] & FORM_STATE;
    plot->tally.records += change->value.length > 0;
    plot->tally.records -= change->prior != PRIOR_NONE;
    plot->tally.names += state == NAME_CLAIMED;
    plot->tally.names -= change->prior == PRIOR_CLAIM;
    plot->grants += (state == NAME_CLAIMED || state == NAME_RESERVED) &&
                    change->prior != PRIOR_CLAIM && change->prior != PRIOR_RESERVATION;
    if (state == NAME_RESERVED || change->prior >= PRIOR_RESERVATION)
        count_reservations(ledger, plot, change, state);
}

void ledger_begin_draft(struct ledger *ledger, struct text changes)
{
    text_copy(ledger->draft.bytes, changes);
    ledger->draft.length = changes.length;
    ledger->drafting = true;
}

struct text ledger_end_draft(struct ledger *ledger)
{
    ledger->drafting = false;
    return drafted(ledger);
}

void ledger_apply(struct ledger *ledger, struct text changes)
{
    while (changes.length > 0) {
        struct change change = take_change(&changes);
        ledger_change(ledger, &change);
    }
}
