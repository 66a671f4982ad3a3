#include "agent/metrics/address.h"

#include "base/clock.h"
#include "base/fd.h"

#include <arpa/inet.h>

/* The server of an agent that was just killed holds the port for a moment longer. */
#define PORT_PATIENCE_NS (2 * SECOND_NS)
#define RETRY_MICROSECONDS 10000

static bool parse_port(const char *text, in_port_t *port)
{
    guint64 number = 0;
    bool is_valid = g_ascii_string_to_unsigned(text, 10, 1, UINT16_MAX, &number, NULL);
    *port = htons((uint16_t)number);
    return is_valid;
}

static bool parse_v4(const char *host, in_port_t port, Address *address)
{
    *address = (Address){.v4 = {.sin_family = AF_INET, .sin_port = port}};
    return inet_pton(AF_INET, host, &address->v4.sin_addr) == 1;
}

static bool parse_v6(const char *host, in_port_t port, Address *address)
{
    *address = (Address){.v6 = {.sin6_family = AF_INET6, .sin6_port = port}};
    return inet_pton(AF_INET6, host, &address->v6.sin6_addr) == 1;
}

static bool parse_host(const char *host, in_port_t port, Address *address)
{
    if (!*host)
        return parse_v6("::", port, address);
    if (g_ascii_strcasecmp(host, "localhost") == 0)
        return parse_v4("127.0.0.1", port, address);
    if (*host != '[' || !g_str_has_suffix(host, "]"))
        return parse_v4(host, port, address);
    /* IPv4 too, so that a manifest's [$(POD_IP)] fits any cluster. */
    g_autofree char *inside = g_strndup(host + 1, strlen(host) - 2);
    return parse_v6(inside, port, address) || parse_v4(inside, port, address);
}

bool address_parse(const char *text, Address *address, GError **error)
{
    in_port_t port;
    if (parse_port(text, &port))
        return fail(error,
                    "--listen needs an address before the port: write localhost:%s for this "
                    "machine only, or :%s for all its addresses",
                    text, text);
    const char *colon = strrchr(text, ':');
    if (!colon || !parse_port(colon + 1, &port))
        return fail(error, "--listen takes ADDR:PORT with a port from 1 to 65535, not \"%s\"",
                    text);
    g_autofree char *host = g_strndup(text, colon - text);
    return parse_host(host, port, address) ||
           fail(error,
                "--listen takes an IPv4 address, an IPv6 address in brackets or localhost before "
                "the port, not \"%s\"",
                host);
}

static int open_socket(const Address *address)
{
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int));
    if (address->any.sa_family == AF_INET6)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){false}, sizeof(int));
    return fd;
}

static bool bind_patiently(int fd, const Address *address)
{
    uint64_t deadline_ns = clock_now_ns() + PORT_PATIENCE_NS;
    while (bind(fd, &address->any, sizeof *address) < 0) {
        if (errno != EADDRINUSE || clock_now_ns() > deadline_ns)
            return false;
        g_usleep(RETRY_MICROSECONDS);
    }
    return true;
}

int address_listen(const char *text, GError **error)
{
    Address address = {0};
    if (!address_parse(text, &address, error))
        return -1;
    scoped_fd int fd = open_socket(&address);
    if (fd < 0 && errno == EAFNOSUPPORT && *text == ':') { /* booted with ipv6.disable=1 */
        parse_v4("0.0.0.0", address.v6.sin6_port, &address);
        fd = open_socket(&address);
    }
    if (fd >= 0 && bind_patiently(fd, &address) && listen(fd, SOMAXCONN) == 0)
        return g_steal_fd(&fd);
    fail_errno(error, "cannot listen on %s", text);
    return -1;
}
