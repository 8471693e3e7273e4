#include "tests/client/relay.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

static void write_all(int fd, struct text bytes)
{
    assert_int_equal(send(fd, bytes.bytes, bytes.length, MSG_NOSIGNAL), bytes.length);
}

static struct text read_frame(int fd, char frame[RELAY_FRAME_SIZE])
{
    assert_int_equal(recv(fd, frame, FRAME_HEAD_SIZE, MSG_WAITALL | MSG_PEEK), FRAME_HEAD_SIZE);
    size_t size = frame_size(frame);
    assert_in_range(size, FRAME_HEAD_SIZE, RELAY_FRAME_SIZE);
    assert_int_equal(recv(fd, frame, size, MSG_WAITALL), size);
    return (struct text){frame, size};
}

static void write_hello(int fd)
{
    char hello[FRAME_HELLO_SIZE];
    frame_put_hello(hello);
    write_all(fd, (struct text){hello, sizeof hello});
}

void relay_open(struct relay *relay, const struct daemon *daemon, struct dibs_options options)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    relay->near = -1;
    relay->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(bind(relay->listener, (struct sockaddr *)&address, size), 0);
    assert_int_equal(listen(relay->listener, 16), 0);
    assert_int_equal(getsockname(relay->listener, (struct sockaddr *)&address, &size), 0);
    (void)snprintf(relay->address, ADDRESS_SIZE, "127.0.0.1:%u", ntohs(address.sin_port));

    address.sin_port = htons(daemon->port);
    relay->far = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    assert_int_equal(connect(relay->far, (struct sockaddr *)&address, size), 0);
    write_hello(relay->far);
    read_frame(relay->far, relay->reply);

    options.server = relay->address;
    options.timeout_ms = options.timeout_ms ? options.timeout_ms : PATIENCE_MS;
    options.silence_ms = options.silence_ms ? options.silence_ms : PATIENCE_MS;
    assert_int_equal(dibs_open(&relay->client, &options, NULL), DIBS_OK);
}

void relay_close(struct relay *relay)
{
    dibs_close(relay->client);
    relay_cut(relay);
    close(relay->listener);
    close(relay->far);
}

// An event loop as a user would write it, so a wake-up that the client forgets shows as a hang.
static bool run_until_readable(struct relay *relay, int fd)
{
    for (;;) {
        struct pollfd watched[] = {{fd, POLLIN, 0}, {dibs_fd(relay->client), POLLIN, 0}};
        bool idle = dibs_unfinished(relay->client) == 0;
        assert_true(poll(watched, 2, idle ? 0 : dibs_timeout_ms(relay->client)) >= 0);
        if (watched[0].revents || idle)
            return watched[0].revents;
        dibs_process(relay->client);
    }
}

static bool try_accept(struct relay *relay)
{
    if (!run_until_readable(relay, relay->listener))
        return false;
    relay_cut(relay);
    relay->near = accept4(relay->listener, NULL, NULL, SOCK_CLOEXEC);
    assert_int_equal(setsockopt(relay->near, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)), 0);
    assert_true(run_until_readable(relay, relay->near));
    assert_memory_equal(read_frame(relay->near, relay->request).bytes, "\xdb\x04\0\0dib\x01", 8);
    return true;
}

void relay_accept(struct relay *relay)
{
    assert_true(try_accept(relay));
}

bool relay_try_take(struct relay *relay)
{
    if (relay->near < 0) {
        if (!try_accept(relay))
            return false;
        write_hello(relay->near);
    }
    if (!run_until_readable(relay, relay->near))
        return false;
    read_frame(relay->near, relay->request);
    return true;
}

void relay_take(struct relay *relay, enum dibs_op op)
{
    assert_true(relay_try_take(relay));
    assert_int_equal(relay->request[0], op);
}

struct text relay_field(const struct relay *relay, enum field field)
{
    struct text fields = {relay->request + FRAME_HEAD_SIZE,
                          frame_size(relay->request) - FRAME_HEAD_SIZE};
    for (struct item item; frame_take(&fields, &item);)
        if (item.kind == field)
            return item.body;
    return (struct text){NULL, 0};
}

struct text relay_decide(struct relay *relay)
{
    write_all(relay->far, (struct text){relay->request, frame_size(relay->request)});
    return read_frame(relay->far, relay->reply);
}

void relay_send(struct relay *relay, struct text bytes)
{
    write_all(relay->near, bytes);
}

void relay_refuse(struct relay *relay, enum status status)
{
    char *start = relay->reply;
    char *end = frame_put_text(start + FRAME_HEAD_SIZE, FIELD_MESSAGE, TEXT("the shard is busy"));
    relay_send(relay, (struct text){start, (size_t)(frame_close(start, status, end) - start)});
}

void relay_pass(struct relay *relay, enum dibs_op op)
{
    relay_take(relay, op);
    relay_send(relay, relay_decide(relay));
}

void relay_swallow(struct relay *relay, enum dibs_op op)
{
    relay_take(relay, op);
    relay_decide(relay);
}

void relay_cut(struct relay *relay)
{
    if (relay->near >= 0)
        close(relay->near);
    relay->near = -1;
}
