#include "agent/push/backend.h"

#include "agent/push/credentials.h"
#include "agent/push/http.h"

#define PATIENCE_SECONDS 20

struct Backend {
    Endpoint endpoint;
    const WireFormat *format;
    char *tenant_header;
    int credentials;
    Http *http;
    GHashTable *secrets; /* that each request in flight was sent with, by its body */
};

Backend *backend_new(const char *url, const WireFormat *format, const char *tenant, int credentials,
                     GError **error)
{
    g_autofree Backend *backend = g_new0(Backend, 1);
    if (!endpoint_parse(url, format, &backend->endpoint, error) ||
        !(backend->http = http_new(&backend->endpoint, PATIENCE_SECONDS, error))) {
        endpoint_clear(&backend->endpoint);
        return NULL;
    }
    backend->format = format;
    backend->tenant_header = *tenant ? g_strconcat("X-Scope-OrgID: ", tenant, NULL) : NULL;
    backend->credentials = credentials;
    backend->secrets = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    return g_steal_pointer(&backend);
}

const char *backend_name(const Backend *backend)
{
    return backend->endpoint.origin;
}

bool backend_post(Backend *backend, GBytes *body, GError **error)
{
    const char *certificates;
    g_autofree char *secret = credentials_fetch(backend->credentials, &certificates, error);
    if (!secret || (*certificates && !http_trust(backend->http, certificates, error)))
        return false;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)backend->format->headers);
    if (backend->tenant_header)
        g_strv_builder_add(builder, backend->tenant_header);
    if (*secret) {
        g_autofree char *authorization = secret_header(secret);
        g_strv_builder_add(builder, authorization);
    }
    g_auto(GStrv) headers = g_strv_builder_end(builder);
    http_post(backend->http, (const char *const *)headers, body);
    g_hash_table_insert(backend->secrets, body, g_strdup(secret));
    return true;
}

static char *without_secrets(const Backend *backend, GBytes *request, const char *text)
{
    g_autoptr(GPtrArray) forms = g_ptr_array_new_with_free_func(g_free);
    secret_add_forms(g_hash_table_lookup(backend->secrets, request), forms);
    for (char *const *each = backend->endpoint.private_texts; *each; each++)
        secret_add_forms(*each, forms);
    return secret_mask(text, forms);
}

static Response judge(const Backend *backend, const HttpReply *reply)
{
    /* libcurl's own text is not masked: stars in known words would give a secret away. */
    if (!reply->status)
        return (Response){.answer = ANSWER_RETRY, .why = g_strdup(reply->failure)};
    g_autofree char *words = NULL;
    WireReply answer = {reply->status, reply->content_type, reply->body};
    Response response = {
        .answer = backend->format->judge(&answer, &words),
        .retry_after_seconds = reply->retry_after_seconds,
    };
    if (response.answer != ANSWER_ACCEPTED) {
        g_autofree char *safe = without_secrets(backend, reply->request, words ?: "");
        response.why = g_strdup_printf("HTTP %u%s%s", reply->status, *safe ? ": " : "", safe);
    }
    return response;
}

bool backend_wait(Backend *backend, const int fds[2], int timeout_ms, Response *response)
{
    const HttpReply *reply = http_wait(backend->http, fds, timeout_ms);
    if (!reply)
        return false;
    *response = judge(backend, reply);
    response->request = reply->request;
    g_hash_table_remove(backend->secrets, reply->request);
    return true;
}
