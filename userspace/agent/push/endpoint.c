#include "agent/push/endpoint.h"

#include <arpa/inet.h>

static bool is_loopback(const char *host)
{
    struct in_addr old;
    struct in6_addr new;
    return g_ascii_strcasecmp(host, "localhost") == 0 ||
           (inet_pton(AF_INET, host, &old) == 1 && ntohl(old.s_addr) >> 24 == IN_LOOPBACKNET) ||
           (inet_pton(AF_INET6, host, &new) == 1 && IN6_IS_ADDR_LOOPBACK(&new));
}

static bool is_plain(const char *url)
{
    for (; *url; url++)
        if (!g_ascii_isgraph(*url) || *url == '\\' || *url == '#')
            return false;
    return true;
}

static GUri *parse_http_url(const char *url)
{
    g_autoptr(GUri) uri = is_plain(url) ? g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL) : NULL;
    if (!uri || !g_strv_contains((const char *[]){"http", "https", NULL}, g_uri_get_scheme(uri)))
        return NULL;
    const char *host = g_uri_get_host(uri);
    if (!host || !*host || !is_plain(host) || strpbrk(host, "/?#@%[]") || g_uri_get_port(uri) == 0)
        return NULL;
    return g_steal_pointer(&uri);
}

static bool check_is_no_other_format(const char *path, GError **error)
{
    for (const char *const *name = (const char *[]){"pyroscope", "otlp", NULL}; *name; name++) {
        const WireFormat *other = wire_format_find(*name);
        if (other && g_str_has_suffix(path, other->path))
            return fail(error, "the URL of --push is for another format: add --push-format %s",
                        *name);
    }
    return true;
}

bool endpoint_parse(const char *url, const WireFormat *format, Endpoint *endpoint, GError **error)
{
    /* Wherever it is: a password that holds a slash would pass for a host and a path. */
    if (strchr(url, '@'))
        return fail(error,
                    "the URL of --push may hold no credentials, as all users can read "
                    "arguments: give them with --push-secret, and write any other @ as %%40");
    g_autoptr(GUri) uri = parse_http_url(url);
    if (!uri)
        return fail(error, "--push takes a URL such as http://HOST:PORT or https://HOST/PATH");

    g_autofree char *root = g_strdup(g_uri_get_path(uri));
    for (size_t end = strlen(root); end > 0 && root[end - 1] == '/'; end--)
        root[end - 1] = '\0';
    if (g_str_has_suffix(root, format->path))
        root[strlen(root) - strlen(format->path)] = '\0';
    if (!check_is_no_other_format(root, error))
        return false;

    const char *query = g_uri_get_query(uri);
    endpoint->private_texts[0] = g_strdup(root + (*root == '/'));
    endpoint->private_texts[1] = g_strdup(query);
    endpoint->origin = g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL,
                                  g_uri_get_host(uri), g_uri_get_port(uri), "", NULL, NULL);
    endpoint->url =
        g_strconcat(endpoint->origin, root, format->path, query ? "?" : "", query, NULL);
    endpoint->is_encrypted = g_str_equal(g_uri_get_scheme(uri), "https");
    endpoint->is_loopback = is_loopback(g_uri_get_host(uri));
    return true;
}

void endpoint_clear(Endpoint *endpoint)
{
    g_free(endpoint->url);
    g_free(endpoint->origin);
    g_free(endpoint->private_texts[0]);
    g_free(endpoint->private_texts[1]);
}
