#include "net/http/routes.h"

#include "net/http/metrics.h"
#include "net/http/page.h"
#include "net/http/view.h"
#include "net/http/visitor.h"

#define PLAIN "text/plain; charset=utf-8"

// Of all bodies together, before those with data are refused (P8).
#define UNSENT_MOST (1 * MIB)

static const char *const common_headers[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
     "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "no-referrer"},
    {"Cache-Control", "no-store"},
};

// It lasts until its body has been sent.
struct visit {
    struct site *site;
    bool is_admin;
    FILE *out; // writes the body
    char *body;
    size_t length;
    const char *type;
};

static unsigned show_metrics(struct visit *visit)
{
    struct readings readings;
    readings_take(&readings, visit->site->inquiry, DEPTH_NODE, visit->site->crew);
    readings.node.started_ms = visit->site->started_ms;
    metrics_write(visit->out, &readings);
    readings_free(&readings);
    return MHD_HTTP_OK;
}

static unsigned show_view(struct visit *visit)
{
    struct readings readings;
    readings_take(&readings, visit->site->inquiry, DEPTH_LOAD, visit->site->crew);
    json_t *view = view_to_json(&readings, &visit->site->history, visit->is_admin);
    (void)json_dumpf(view, visit->out, JSON_COMPACT);
    json_decref(view);
    readings_free(&readings);
    return MHD_HTTP_OK;
}

static unsigned check_shards(struct visit *visit, bool must_serve)
{
    struct answers answers;
    inquiry_make(visit->site->inquiry, DEPTH_SHARDS, &answers);
    bool passed = true;
    for (unsigned shard = 0; shard < visit->site->crew->node.charter->shard_count; shard++) {
        const struct shard_report *report = answers.shards[shard];
        if (report == NULL || (must_serve && !report->serving)) {
            (void)fprintf(visit->out, "shard %u is %s\n", shard, readings_state_of(report));
            passed = false;
        }
    }
    if (passed)
        (void)fputs("ok\n", visit->out);
    return passed ? MHD_HTTP_OK : MHD_HTTP_SERVICE_UNAVAILABLE;
}

// A restart may help a shard that is stuck, and does not help one whose disk is damaged.
static unsigned check_health(struct visit *visit)
{
    return check_shards(visit, false);
}

static unsigned check_readiness(struct visit *visit)
{
    return check_shards(visit, true);
}

static const struct page {
    const char *path;
    const char *type;
    const unsigned char *file; // or else:
    unsigned (*show)(struct visit *visit);
    bool has_data; // the others need no token: probes have none, and the page asks for one
} pages[] = {
    {"/", "text/html; charset=utf-8", page_index_html, NULL, false},
    {"/style.css", "text/css; charset=utf-8", page_style_css, NULL, false},
    {"/script.js", "text/javascript; charset=utf-8", page_script_js, NULL, false},
    {"/icon.svg", "image/svg+xml", page_icon_svg, NULL, false},
    {"/healthz", PLAIN, NULL, check_health, false},
    {"/readyz", PLAIN, NULL, check_readiness, false},
    {"/metrics", "text/plain; version=0.0.4; charset=utf-8", NULL, show_metrics, true},
    {"/status.json", "application/json", NULL, show_view, true},
};

static const struct page *find_page(const char *path)
{
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        if (strcmp(path, pages[i].path) == 0)
            return &pages[i];
    return NULL;
}

static unsigned refuse(struct visit *visit, unsigned code, const char *why)
{
    (void)fprintf(visit->out, "%s\n", why);
    return code;
}

static const char *header_of(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static bool only_reads(const char *method)
{
    return strcmp(method, MHD_HTTP_METHOD_GET) == 0 || strcmp(method, MHD_HTTP_METHOD_HEAD) == 0;
}

static unsigned show(struct visit *visit, struct MHD_Connection *connection, const char *path)
{
    const struct site *site = visit->site;
    if (site->is_local && !visitor_host_is_safe(header_of(connection, MHD_HTTP_HEADER_HOST)))
        return refuse(visit, MHD_HTTP_FORBIDDEN, "ask for localhost, or for an IP address");
    const struct page *page = find_page(path);
    if (page == NULL)
        return refuse(visit, MHD_HTTP_NOT_FOUND, "there are /, /metrics, /healthz and /readyz");
    enum visitor visitor = visitor_identify(site->crew->node.charter,
                                            header_of(connection, MHD_HTTP_HEADER_AUTHORIZATION));
    if (page->has_data &&
        (visitor == VISITOR_IMPOSTOR || (visitor == VISITOR_ANONYMOUS && site->needs_token)))
        return refuse(visit, MHD_HTTP_UNAUTHORIZED, "send a valid token as Authorization: Bearer");
    if (page->has_data && site->unsent > UNSENT_MOST)
        return refuse(visit, MHD_HTTP_SERVICE_UNAVAILABLE, "other visitors are slow to read");
    visit->is_admin = visitor == VISITOR_ADMIN;
    visit->type = page->type;
    if (page->file == NULL)
        return page->show(visit);
    (void)fputs((const char *)page->file, visit->out);
    return MHD_HTTP_OK;
}

static void end_visit(void *context)
{
    struct visit *visit = context;
    visit->site->unsent -= visit->length;
    free(visit->body);
    free(visit);
}

// Takes over the visit.
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned code,
                               struct visit *visit)
{
    (void)fclose(visit->out);
    visit->site->unsent += visit->length;
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        visit->length, visit->body, end_visit, visit);
    if (response == NULL) {
        end_visit(visit);
        return MHD_NO;
    }
    (void)MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, visit->type);
    for (size_t i = 0; i < COUNT_OF(common_headers); i++)
        (void)MHD_add_response_header(response, common_headers[i][0], common_headers[i][1]);
    if (code == MHD_HTTP_UNAUTHORIZED)
        (void)MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    if (code == MHD_HTTP_METHOD_NOT_ALLOWED)
        (void)MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    enum MHD_Result result = MHD_queue_response(connection, code, response);
    MHD_destroy_response(response);
    return result;
}

enum MHD_Result routes_answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, // NOLINT(readability-non-const-parameter)
                              void **request_state)
{
    (void)version;
    (void)upload;
    // An answer to the first call, which comes after the headers, would end the connection.
    if (*request_state == NULL && only_reads(method)) {
        *request_state = context;
        return MHD_YES;
    }
    if (*upload_size > 0)
        return MHD_NO;
    struct visit *visit = allocate(sizeof *visit);
    *visit = (struct visit){.site = context, .type = PLAIN};
    if ((visit->out = open_memstream(&visit->body, &visit->length)) == NULL) {
        free(visit);
        return MHD_NO;
    }
    unsigned code = only_reads(method)
                        ? show(visit, connection, path)
                        : refuse(visit, MHD_HTTP_METHOD_NOT_ALLOWED, "this port is read-only");
    return respond(connection, code, visit);
}
