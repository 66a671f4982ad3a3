#include "agent/push/secret.h"

#include <stdlib.h>
#include <unistd.h>

#define MAX_SECRET_BYTES 16384
#define MAX_SHOWN_BYTES 300
#define TELLING_BYTES 4

char *secret_take_from_environment(void)
{
    const char *value = getenv(SECRET_VARIABLE);
    char *secret = value && *value ? g_strdup(value) : NULL;
    for (char **entry = environ; value && *entry; entry++)
        if (g_str_has_prefix(*entry, SECRET_VARIABLE "=")) {
            char *text = *entry + sizeof SECRET_VARIABLE;
            explicit_bzero(text, strlen(text));
        }
    unsetenv(SECRET_VARIABLE);
    return secret;
}

static bool is_password(const char *secret)
{
    return strchr(secret, ':') != NULL;
}

bool secret_check(const char *text, const char *source, GError **error)
{
    bool is_valid = *text && strlen(text) <= MAX_SECRET_BYTES;
    bool is_encoded = is_password(text);
    for (const char *at = text; is_valid && *at; at++)
        is_valid = is_encoded ? !g_ascii_iscntrl(*at) : g_ascii_isgraph(*at);
    return is_valid ||
           fail(error, "%s must hold one line of up to 16 KiB: USER:PASSWORD, or a token alone",
                source);
}

static char *base64_of(const char *text)
{
    return g_base64_encode((const guchar *)text, strlen(text));
}

char *secret_header(const char *secret)
{
    bool is_basic = is_password(secret);
    g_autofree char *value = is_basic ? base64_of(secret) : g_strdup(secret);
    return g_strdup_printf("Authorization: %s %s", is_basic ? "Basic" : "Bearer", value);
}

void secret_add_forms(const char *secret, GPtrArray *forms)
{
    g_ptr_array_add(forms, g_strdup(secret));
    g_ptr_array_add(forms, base64_of(secret));
    g_ptr_array_add(forms, g_uri_escape_string(secret, NULL, false));
    g_ptr_array_add(forms, g_uri_unescape_string(secret, NULL) ?: g_strdup(""));
    if (is_password(secret))
        g_ptr_array_add(forms, g_strdup(strchr(secret, ':') + 1));
}

char *secret_mask(const char *text, const GPtrArray *forms)
{
    size_t length = strnlen(text, MAX_SHOWN_BYTES + TELLING_BYTES);
    char *masked = g_strndup(text, length);
    for (guint i = 0; i < forms->len; i++) {
        const char *form = forms->pdata[i];
        size_t form_length = strlen(form);
        size_t piece = MIN(form_length, TELLING_BYTES);
        for (size_t at = 0; piece && at + piece <= length; at++)
            if (memmem(form, form_length, text + at, piece))
                memset(masked + at, '*', piece);
    }
    masked[MIN(length, MAX_SHOWN_BYTES)] = '\0';
    return g_strstrip(masked);
}
