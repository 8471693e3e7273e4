// A store's tokens. Constant once made, so any thread may read them; a change makes a new set. Only
// a digest of each secret is kept.
#pragma once

#include "core/limits.h"
#include "core/status.h"
#include "core/text.h"

struct json_t;

// Each may do all that those before it may.
enum role {
    ROLE_NONE,
    ROLE_READ,
    ROLE_CLAIM,
    ROLE_ADMIN,
};

const char *role_word(enum role role);

enum {
    TOKEN_DIGEST_SIZE = 32,
    TOKEN_ENTROPY = 32, // bytes
};

struct token {
    uint64_t id; // the start of its digest
    unsigned char digest[TOKEN_DIGEST_SIZE];
    const char *label;
    enum role role;
    size_t scope_count;               // 0 for no limit
    const char *scopes[LIMIT_SCOPES]; // "users" or "users/acme"
};

struct tokens {
    uint64_t generation;   // from 1; tells a set from those that it replaced
    struct json_t *stored; // an array, which also holds the texts of the list
    size_t count;
    struct token list[];
};

// Takes the array over. Returns NULL if it is not a list of tokens.
struct tokens *tokens_from_json(struct json_t *stored, uint64_t generation);
void tokens_free(struct tokens *tokens);

// Makes a set with one more token, and gives JSON that shows its secret. `settings` is JSON, or
// empty.
MUST_CHECK enum status tokens_with(const struct tokens *tokens, struct text label,
                                   struct text settings, const unsigned char entropy[TOKEN_ENTROPY],
                                   struct tokens **next, struct json_t **shown,
                                   struct fault *fault);

// Leaves `next` alone if there is no such token.
MUST_CHECK enum status tokens_without(const struct tokens *tokens, struct text label,
                                      struct tokens **next, struct fault *fault);

// Without the digests.
struct json_t *tokens_describe(const struct tokens *tokens);

// NULL if there is none. How long a match takes owes nothing to the secret's contents.
const struct token *tokens_match(const struct tokens *tokens, struct text secret);
const struct token *tokens_by_id(const struct tokens *tokens, uint64_t id);

// What a secret is good for.
struct clearance {
    bool tokens_exist;
    enum role role; // ROLE_NONE if it is no token's
    bool scoped;
};

// For a thread that no tour visits: `tokens_check(&charter->tokens, secret)`.
struct clearance tokens_check(struct tokens *_Atomic const *current, struct text secret);

// Returns the old set, which tokens_check has let go of. The cores have not, until a tour.
struct tokens *tokens_replace(struct tokens *_Atomic *current, struct tokens *next);
