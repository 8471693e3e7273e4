#include "core/access/tokens.h"

#include "core/bytes.h"
#include "core/memory.h"

#include <assert.h>
#include <jansson.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

// So that a scanner for leaked secrets can tell one.
#define SECRET_PREFIX "dibs_"
#define LABEL_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-."

static pthread_mutex_t replacement = PTHREAD_MUTEX_INITIALIZER;

const char *role_word(enum role role)
{
    static const char *const words[] = {"none", "read", "claim", "admin"};
    return words[role];
}

static enum role role_named(const char *word)
{
    enum role role = ROLE_ADMIN;
    while (role > ROLE_NONE && strcmp(word, role_word(role)) != 0)
        role--;
    return role;
}

// A secret is 256 random bits, so a salt or a slow hash would add nothing.
static void digest_of(struct text secret, unsigned char digest[TOKEN_DIGEST_SIZE])
{
    bool done = SHA256((const unsigned char *)secret.bytes, secret.length, digest) != NULL;
    assert(done);
}

static json_t *hex_of(const char *prefix, const unsigned char bytes[TOKEN_DIGEST_SIZE])
{
    static_assert((int)TOKEN_ENTROPY == TOKEN_DIGEST_SIZE, "both are written here");
    char digits[2 * TOKEN_DIGEST_SIZE + 1];
    for (size_t i = 0; i < TOKEN_DIGEST_SIZE; i++)
        (void)snprintf(digits + 2 * i, sizeof "ff", "%02x", bytes[i]);
    return json_sprintf("%s%s", prefix, digits);
}

static bool is_scope(const char *scope)
{
    size_t space = strspn(scope, LABEL_CHARACTERS);
    return space - 1 < LIMIT_NAMESPACE &&
           (scope[space] == '\0' ||
            (scope[space] == '/' && strlen(scope + space + 1) - 1 < LIMIT_TENANT));
}

// Returns NULL, or what is wrong.
static const char *read_token(json_t *json, struct token *token)
{
    const char *role, *digest;
    json_t *scopes;
    size_t length;
    if (json_unpack(json, "{s:s, s:s, s:o, s:s !}", "label", &token->label, "role", &role, "scopes",
                    &scopes, "sha256", &digest) != 0 ||
        !json_is_array(scopes) ||
        !OPENSSL_hexstr2buf_ex(token->digest, sizeof token->digest, &length, digest, '\0') ||
        length != sizeof token->digest)
        return "a token's settings are a JSON object with `role`, a word, and `scopes`, an array";
    token->id = load_le64((const char *)token->digest);
    if ((token->role = role_named(role)) == ROLE_NONE)
        return "a role is read, claim or admin";
    if ((token->scope_count = json_array_size(scopes)) > LIMIT_SCOPES)
        return "a token has at most 16 scopes";
    for (size_t i = 0; i < token->scope_count; i++) {
        token->scopes[i] = json_string_value(json_array_get(scopes, i));
        if (token->scopes[i] == NULL || !is_scope(token->scopes[i]))
            return "a scope is a namespace or a tenant, such as users or users/acme";
    }
    return NULL;
}

struct tokens *tokens_from_json(json_t *stored, uint64_t generation)
{
    size_t count = json_array_size(stored);
    struct tokens *tokens = allocate(sizeof *tokens + count * sizeof *tokens->list);
    *tokens = (struct tokens){generation, stored, count};
    bool sound = json_is_array(stored);
    for (size_t i = 0; sound && i < count; i++)
        sound = read_token(json_array_get(stored, i), &tokens->list[i]) == NULL;
    if (sound)
        return tokens;
    tokens_free(tokens);
    return NULL;
}

void tokens_free(struct tokens *tokens)
{
    if (tokens != NULL)
        json_decref(tokens->stored);
    free(tokens);
}

static size_t index_of(const struct tokens *tokens, struct text label)
{
    size_t index = 0;
    while (index < tokens->count && !text_equal(text_of(tokens->list[index].label), label))
        index++;
    return index;
}

static bool can_be_managed(const struct tokens *tokens)
{
    for (size_t i = 0; i < tokens->count; i++)
        if (tokens->list[i].role == ROLE_ADMIN && tokens->list[i].scope_count == 0)
            return true;
    return tokens->count == 0;
}

// Takes the array over.
static enum status succeed(const struct tokens *tokens, json_t *stored, struct tokens **next,
                           struct fault *fault)
{
    struct tokens *made = tokens_from_json(stored, tokens->generation + 1);
    const char *problem = NULL;
    if (!can_be_managed(made))
        problem = "that would leave nobody to manage the tokens: the first made, and the last "
                  "revoked, must be an admin's with no scopes";
    else if (made->count > LIMIT_TOKENS || json_dumpb(stored, NULL, 0, 0) > LIMIT_DOCUMENT)
        problem = "there is no room for another token; revoke some";
    if (problem != NULL) {
        tokens_free(made);
        return FAIL(fault, STATUS_ERR, "%s", problem);
    }
    *next = made;
    return STATUS_OK;
}

static json_t *without_digest(json_t *stored)
{
    json_t *copy = json_copy(stored);
    json_object_del(copy, "sha256");
    return copy;
}

// Settings that are malformed give JSON that read_token refuses.
static json_t *draft(struct text label, struct text settings, const json_t *secret)
{
    unsigned char digest[TOKEN_DIGEST_SIZE];
    digest_of(text_of(json_string_value(secret)), digest);
    json_t *json = json_pack("{s:s%, s:s, s:[], s:o}", "label", label.bytes, label.length, "role",
                             role_word(ROLE_READ), "scopes", "sha256", hex_of("", digest));
    json_t *given = settings.length == 0
                        ? json_object()
                        : json_loadb(settings.bytes, settings.length, JSON_REJECT_DUPLICATES, NULL);
    if (json_object_get(given, "label") || json_object_get(given, "sha256") ||
        json_object_update(json, given) != 0)
        json_object_clear(json);
    json_decref(given);
    return json;
}

static bool is_label(struct text label)
{
    for (size_t i = 0; i < label.length; i++)
        if (label.bytes[i] == '\0' || strchr(LABEL_CHARACTERS, label.bytes[i]) == NULL)
            return false;
    return label.length - 1 < LIMIT_NAMESPACE;
}

enum status tokens_with(const struct tokens *tokens, struct text label, struct text settings,
                        const unsigned char entropy[TOKEN_ENTROPY], struct tokens **next,
                        json_t **shown, struct fault *fault)
{
    if (!is_label(label))
        return FAIL(fault, STATUS_ERR, "a label is 1 to %d of A-Z a-z 0-9 _ - .", LIMIT_NAMESPACE);
    if (index_of(tokens, label) < tokens->count)
        return FAIL(fault, STATUS_ERR,
                    "a token has that label, and its secret cannot be shown again; revoke it, or "
                    "choose another label");
    json_t *secret = hex_of(SECRET_PREFIX, entropy);
    json_t *added = draft(label, settings, secret);
    const char *problem = read_token(added, &(struct token){0});
    enum status status = problem == NULL ? STATUS_OK : FAIL(fault, STATUS_ERR, "%s", problem);
    if (status == STATUS_OK) {
        json_t *stored = json_copy(tokens->stored);
        json_array_append(stored, added);
        status = succeed(tokens, stored, next, fault);
    }
    if (status == STATUS_OK)
        json_object_set(*shown = without_digest(added), "token", secret);
    json_decref(added);
    json_decref(secret);
    return status;
}

enum status tokens_without(const struct tokens *tokens, struct text label, struct tokens **next,
                           struct fault *fault)
{
    size_t index = index_of(tokens, label);
    if (index == tokens->count)
        return STATUS_OK;
    json_t *stored = json_copy(tokens->stored);
    json_array_remove(stored, index);
    return succeed(tokens, stored, next, fault);
}

json_t *tokens_describe(const struct tokens *tokens)
{
    json_t *list = json_array();
    for (size_t i = 0; i < tokens->count; i++)
        json_array_append_new(list, without_digest(json_array_get(tokens->stored, i)));
    return json_pack("{s:o}", "tokens", list);
}

const struct token *tokens_match(const struct tokens *tokens, struct text secret)
{
    if (tokens->count == 0 || secret.length != strlen(SECRET_PREFIX) + (size_t)2 * TOKEN_ENTROPY)
        return NULL;
    unsigned char digest[TOKEN_DIGEST_SIZE];
    digest_of(secret, digest);
    const struct token *found = NULL;
    for (size_t i = 0; i < tokens->count; i++)
        if (CRYPTO_memcmp(digest, tokens->list[i].digest, sizeof digest) == 0)
            found = &tokens->list[i];
    return found;
}

const struct token *tokens_by_id(const struct tokens *tokens, uint64_t id)
{
    for (size_t i = 0; i < tokens->count; i++)
        if (tokens->list[i].id == id)
            return &tokens->list[i];
    return NULL;
}

struct clearance tokens_check(struct tokens *_Atomic const *current, struct text secret)
{
    pthread_mutex_lock(&replacement);
    const struct tokens *tokens = *current;
    const struct token *token = tokens_match(tokens, secret);
    struct clearance clearance = {tokens->count > 0, token == NULL ? ROLE_NONE : token->role,
                                  token != NULL && token->scope_count > 0};
    pthread_mutex_unlock(&replacement);
    return clearance;
}

struct tokens *tokens_replace(struct tokens *_Atomic *current, struct tokens *next)
{
    pthread_mutex_lock(&replacement);
    struct tokens *old = atomic_exchange(current, next);
    pthread_mutex_unlock(&replacement);
    return old;
}
