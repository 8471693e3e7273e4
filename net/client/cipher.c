#include "net/client/cipher.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#define SEAL_MOST (64 * KIB)
#define WIRE_SIZE (SEAL_MOST + 4 * KIB) // with the records' heads and tags

static const char *take_reason(void)
{
    unsigned long error = ERR_peek_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);
    ERR_clear_error();
    return reason ? reason : "no cause was given";
}

enum status cipher_open(struct cipher *cipher, const char *ca, const char *name,
                        struct fault *fault)
{
    // To OpenSSL, an empty name means that none is checked.
    if (name[0] == '\0' || !memccpy(cipher->name, name, '\0', sizeof cipher->name))
        return FAIL(fault, STATUS_ERR, "a certificate's name is 1 to %zu bytes",
                    sizeof cipher->name - 1);
    ERR_clear_error();
    SSL_CTX *context = cipher->context = SSL_CTX_new(TLS_client_method());
    if (!context)
        return FAIL(fault, STATUS_TRYAGAIN, "cannot start TLS: %s", take_reason());
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    if ((ca ? SSL_CTX_load_verify_file(context, ca) : SSL_CTX_set_default_verify_paths(context)) !=
        1)
        return FAIL(fault, STATUS_ERR, "cannot read the certificates in %.200s: %s",
                    ca ? ca : "the system's store", take_reason());
    return STATUS_OK;
}

void cipher_close(struct cipher *cipher)
{
    cipher_end(cipher);
    SSL_CTX_free(cipher->context);
}

// An address is checked against the certificate's addresses, and is never sent as a server name.
static bool expect_name(struct cipher *cipher)
{
    SSL_set_hostflags(cipher->ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(cipher->ssl), cipher->name) == 1 ||
           (SSL_set1_host(cipher->ssl, cipher->name) == 1 &&
            SSL_set_tlsext_host_name(cipher->ssl, cipher->name) == 1);
}

// OpenSSL never has the socket, since its writes would raise SIGPIPE.
enum status cipher_begin(struct cipher *cipher, struct fault *fault)
{
    BIO *inner;
    cipher->ssl = SSL_new(cipher->context);
    if (!cipher->ssl || !expect_name(cipher) ||
        BIO_new_bio_pair(&inner, WIRE_SIZE, &cipher->wire, WIRE_SIZE) != 1)
        return FAIL(fault, STATUS_IO, "cannot start TLS: %s", take_reason());
    SSL_set_bio(cipher->ssl, inner, inner);
    (void)SSL_connect(cipher->ssl); // makes the first message; cipher_unseal does the rest
    return STATUS_OK;
}

void cipher_end(struct cipher *cipher)
{
    SSL_free(cipher->ssl);
    BIO_free(cipher->wire);
    cipher->ssl = NULL;
    cipher->wire = NULL;
    cipher->heard = false;
}

char *cipher_room(struct cipher *cipher, size_t *size)
{
    char *room = NULL;
    int length = BIO_nwrite0(cipher->wire, &room);
    *size = length > 0 ? (size_t)length : 0;
    return room;
}

enum status cipher_received(struct cipher *cipher, struct text bytes, struct fault *fault)
{
    // A daemon that will not shake hands says why in RESP.
    if (!cipher->heard && bytes.bytes[0] == '-')
        return bytes.length > 1 && bytes.bytes[1] == 'E'
                   ? FAIL(fault, STATUS_ERR, "it does not speak TLS; give dibsd a certificate")
                   : FAIL(fault, STATUS_TRYAGAIN, "it has too many connections");
    cipher->heard = true;
    (void)BIO_nwrite(cipher->wire, &(char *){NULL}, (int)bytes.length);
    return STATUS_OK;
}

enum status cipher_unseal(struct cipher *cipher, char *plain, size_t *size, struct fault *fault)
{
    size_t room = *size;
    bool was_verified = SSL_is_init_finished(cipher->ssl);
    ERR_clear_error(); // the program's own errors would be taken for this connection's
    *size = 0;
    for (size_t more; *size < room && SSL_read_ex(cipher->ssl, plain + *size, room - *size, &more);)
        *size += more;
    int error = SSL_get_error(cipher->ssl, *size == room);
    // After the daemon's goodbye the socket ends too, and its last replies count.
    if (error == SSL_ERROR_NONE || error == SSL_ERROR_WANT_READ || error == SSL_ERROR_ZERO_RETURN)
        return STATUS_OK;
    const char *reason = take_reason();
    long verdict = SSL_get_verify_result(cipher->ssl);
    if (verdict != X509_V_OK)
        return FAIL(fault, STATUS_ERR, "its certificate is not trusted for '%s': %s", cipher->name,
                    X509_verify_cert_error_string(verdict));
    return FAIL(fault, was_verified ? STATUS_IO : STATUS_ERR, "TLS failed: %s", reason);
}

size_t cipher_seal(struct cipher *cipher, struct text plain)
{
    size_t taken = 0;
    if (plain.length > 0 && SSL_is_init_finished(cipher->ssl) &&
        BIO_ctrl_pending(cipher->wire) == 0)
        (void)SSL_write_ex(cipher->ssl, plain.bytes, min_u64(plain.length, SEAL_MOST), &taken);
    return taken;
}

struct text cipher_output(struct cipher *cipher)
{
    char *bytes;
    int length = BIO_nread0(cipher->wire, &bytes);
    return length > 0 ? (struct text){bytes, (size_t)length} : TEXT("");
}

void cipher_sent(struct cipher *cipher, size_t size)
{
    if (size > 0)
        (void)BIO_nread(cipher->wire, &(char *){NULL}, (int)size);
}
