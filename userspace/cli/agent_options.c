#include "cli/agent_options.h"

#include "agent/metrics/server.h"
#include "cli/quantities.h"
#include "cli/query_range.h"

#define MIN_WINDOW_SECONDS 0.1
#define MAX_WINDOW_SECONDS 600
#define MAX_RETAIN_SECONDS (3650.0 * 24 * 3600)
#define MIN_STORE_BYTES (UINT64_C(64) * 1024)

static bool parse_window(const char *text, double *seconds, GError **error)
{
    return (quantity_parse_seconds(text, seconds) && *seconds >= MIN_WINDOW_SECONDS &&
            *seconds <= MAX_WINDOW_SECONDS) ||
           fail(error, "--window takes a time from 0.1s to 10m, not \"%s\"", text);
}

/* A bare 7 would be seconds, and so would delete what was meant to be kept for a week. */
static bool parse_retain(const char *text, double *seconds, GError **error)
{
    return (quantity_parse_seconds(text, seconds) && *seconds <= MAX_RETAIN_SECONDS &&
            g_ascii_isalpha(text[strlen(text) - 1])) ||
           fail(error,
                "--retain takes a time with its unit, such as 12h or 7d, up to 3650d, "
                "not \"%s\"",
                text);
}

static bool parse_max_store(const char *text, uint64_t *bytes, GError **error)
{
    return (quantity_parse_bytes(text, bytes) && *bytes >= MIN_STORE_BYTES) ||
           fail(error, "--max-store takes a size such as 500M or 2G, from 64K up, not \"%s\"",
                text);
}

static PushOptions push_options_of(const Arguments *given)
{
    return (PushOptions){
        .url = g_strdup(arguments_last(given, OPTION_PUSH)),
        .format = g_strdup(arguments_last(given, OPTION_PUSH_FORMAT)),
        .labels = arguments_copy(given->values[OPTION_LABEL]),
        .tenant = g_strdup(arguments_last(given, OPTION_PUSH_TENANT)),
        .ca_file = g_strdup(arguments_last(given, OPTION_PUSH_CA)),
        .secret_file = g_strdup(arguments_last(given, OPTION_PUSH_SECRET)),
    };
}

bool agent_options_parse(const Arguments *given, Options *options, GError **error)
{
    StoreOptions *store = &options->store;
    store->path = g_strdup(arguments_last(given, OPTION_STORE));
    options->listen = g_strdup(arguments_last(given, OPTION_LISTEN));
    options->push = push_options_of(given);
    if (!store->path)
        return fail(error, "say where the store is: --store DIR");
    if (given->command == COMMAND_QUERY) {
        g_autoptr(GDateTime) now = g_date_time_new_now_local();
        return query_range_parse(arguments_last(given, OPTION_SINCE),
                                 arguments_last(given, OPTION_UNTIL), now, &options->range, error);
    }
    return parse_window(arguments_last(given, OPTION_WINDOW) ?: "15s", &options->window_seconds,
                        error) &&
           parse_retain(arguments_last(given, OPTION_RETAIN) ?: "7d", &store->retain_seconds,
                        error) &&
           parse_max_store(arguments_last(given, OPTION_MAX_STORE) ?: "1G", &store->max_bytes,
                           error) &&
           push_check_options(&options->push, error) &&
           (!options->listen || metrics_check_address(options->listen, error));
}

void agent_options_clear(Options *options)
{
    g_free(options->store.path);
    g_free(options->listen);
    g_free(options->push.url);
    g_free(options->push.format);
    g_strfreev(options->push.labels);
    g_free(options->push.tenant);
    g_free(options->push.ca_file);
    g_free(options->push.secret_file);
}
