/* The value of --listen. No name is ever looked up. */
#pragma once

#include "base/error.h"

#include <netinet/in.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Address;

/* IPV4:PORT, [IPV6]:PORT, localhost:PORT for 127.0.0.1, or :PORT for [::], which has IPv4 too. */
bool address_parse(const char *text, Address *address, GError **error);

/* Returns a listening socket that does not block, or -1. */
int address_listen(const char *text, GError **error);
