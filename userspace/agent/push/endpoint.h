/* Where requests go. No error quotes the URL, as any part after its host may be a secret. */
#pragma once

#include "format/wire/format.h"

typedef struct {
    char *url;
    char *origin;           /* scheme, host and port: all that may be shown */
    char *private_texts[3]; /* the query, and the path before the format's; NULL last */
    bool is_encrypted;
    bool is_loopback;
} Endpoint;

/* `url` is a backend's root, or ends with the format's path. Clear it even after a failure. */
bool endpoint_parse(const char *url, const WireFormat *format, Endpoint *endpoint, GError **error);
void endpoint_clear(Endpoint *endpoint);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Endpoint, endpoint_clear)
