#include "net/tls.h"

#include <assert.h>
#include <malloc.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdatomic.h>

struct tls {
    SSL *ssl;
    struct text input;     // during a call
    struct buffer *sealed; // likewise
    bool established;
    bool broken;
};

// OpenSSL's allocator is the process's, and so are these.
static atomic_size_t allocated;
static BIO_METHOD *between_buffers;

static void *counted(void *block)
{
    atomic_fetch_add_explicit(&allocated, malloc_usable_size(block), memory_order_relaxed);
    return block;
}

static void *uncounted(void *block)
{
    atomic_fetch_sub_explicit(&allocated, malloc_usable_size(block), memory_order_relaxed);
    return block;
}

static void *counting_realloc(void *block, size_t size, const char *file, int line)
{
    (void)file;
    (void)line;
    return counted(reallocate(uncounted(block), size));
}

static void *counting_malloc(size_t size, const char *file, int line)
{
    return counting_realloc(NULL, size, file, line);
}

static void counting_free(void *block, const char *file, int line)
{
    (void)file;
    (void)line;
    free(uncounted(block));
}

static int read_input(BIO *bio, char *to, size_t most, size_t *length)
{
    struct tls *tls = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    *length = min_u64(most, tls->input.length);
    text_copy(to, text_take(&tls->input, *length));
    if (*length == 0)
        BIO_set_retry_read(bio);
    return *length > 0;
}

static int write_sealed(BIO *bio, const char *bytes, size_t length, size_t *written)
{
    const struct tls *tls = BIO_get_data(bio);
    buffer_add(tls->sealed, (struct text){bytes, *written = length});
    return 1;
}

static long control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio;
    (void)number;
    (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

void tls_identity_open(struct tls_identity *identity, size_t memory)
{
    *identity = (struct tls_identity){.lock = PTHREAD_MUTEX_INITIALIZER, .memory = memory};
    bool is_first = CRYPTO_set_mem_functions(counting_malloc, counting_realloc, counting_free);
    assert(is_first);
    between_buffers = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "buffers");
    BIO_meth_set_read_ex(between_buffers, read_input);
    BIO_meth_set_write_ex(between_buffers, write_sealed);
    BIO_meth_set_ctrl(between_buffers, control);
}

void tls_identity_close(struct tls_identity *identity)
{
    SSL_CTX_free(identity->context);
    BIO_meth_free(between_buffers);
}

static enum status explain(const char *what, const char *path, struct fault *fault)
{
    unsigned long error = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    ERR_clear_error();
    return FAIL(fault, STATUS_ERR,
                "cannot use %s %s: %s; give PEM files that dibsd's user can read, and the "
                "certificate's own key with no passphrase",
                what, path, reason != NULL ? reason : "it does not fit");
}

// No connection leaves anything behind, or can ask for a second handshake.
static enum status prepare(SSL_CTX *context, const char *certificate, const char *key,
                           struct fault *fault)
{
    static char no_passphrase[] = ""; // or else OpenSSL would ask the terminal
    SSL_CTX_set_default_passwd_cb_userdata(context, no_passphrase);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
    if (SSL_CTX_use_certificate_chain_file(context, certificate) != 1)
        return explain("--tls-cert", certificate, fault);
    if (SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context) != 1)
        return explain("--tls-key", key, fault);
    return STATUS_OK;
}

enum status tls_identity_load(struct tls_identity *identity, const char *certificate,
                              const char *key, struct fault *fault)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (context == NULL)
        return FAIL(fault, STATUS_ERR, "OpenSSL cannot start; check its configuration");
    enum status status = prepare(context, certificate, key, fault);
    if (status == STATUS_OK) {
        pthread_mutex_lock(&identity->lock);
        SSL_CTX *old = identity->context;
        identity->context = context;
        context = old;
        pthread_mutex_unlock(&identity->lock);
    }
    SSL_CTX_free(context); // its connections keep it alive
    return status;
}

bool tls_is_over_budget(const struct tls_identity *identity, bool for_newcomer)
{
    return atomic_load_explicit(&allocated, memory_order_relaxed) >
           identity->memory - (for_newcomer ? identity->memory / 4 : 0);
}

struct tls *tls_new(struct tls_identity *identity)
{
    pthread_mutex_lock(&identity->lock);
    SSL *ssl = SSL_new(identity->context);
    pthread_mutex_unlock(&identity->lock);
    if (ssl == NULL)
        return NULL;
    struct tls *tls = OPENSSL_zalloc(sizeof *tls);
    tls->ssl = ssl;
    BIO *bio = BIO_new(between_buffers);
    BIO_set_data(bio, tls);
    BIO_set_init(bio, 1);
    SSL_set_bio(ssl, bio, bio);
    SSL_set_accept_state(ssl);
    return tls;
}

void tls_free(struct tls *tls)
{
    if (tls != NULL)
        SSL_free(tls->ssl);
    OPENSSL_free(tls);
}

bool tls_is_established(const struct tls *tls)
{
    return tls->established;
}

// An error that stayed in the thread's queue would be taken for the next connection's.
static void give_up(struct tls *tls)
{
    tls->broken = true;
    ERR_clear_error();
}

bool tls_unseal(struct tls *tls, struct text input, struct buffer *plain, struct buffer *sealed)
{
    tls->input = input;
    tls->sealed = sealed;
    for (size_t length; SSL_read_ex(tls->ssl, buffer_room(plain, SSL3_RT_MAX_PLAIN_LENGTH),
                                    SSL3_RT_MAX_PLAIN_LENGTH, &length) == 1;)
        plain->length += length;
    tls->established |= SSL_is_init_finished(tls->ssl);
    int error = SSL_get_error(tls->ssl, 0);
    if (error != SSL_ERROR_WANT_READ && error != SSL_ERROR_ZERO_RETURN)
        give_up(tls);
    return error == SSL_ERROR_WANT_READ;
}

void tls_seal(struct tls *tls, struct text plain, struct buffer *sealed)
{
    tls->input = TEXT("");
    tls->sealed = sealed;
    if (tls->established && !tls->broken &&
        SSL_write_ex(tls->ssl, plain.bytes, plain.length, &(size_t){0}) != 1)
        give_up(tls);
}

void tls_say_goodbye(struct tls *tls, struct buffer *sealed)
{
    tls->sealed = sealed;
    if (tls->established && !tls->broken)
        (void)SSL_shutdown(tls->ssl);
    give_up(tls);
}
