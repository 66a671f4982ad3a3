#include "base/messages.h"

#include "base/clock.h"
#include "base/terminal_text.h"

#include <stdio.h>

bool is_verbose;

void print_message(const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *bytes = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *clean = terminal_text_clean(bytes);
    fprintf(stderr, "%s: %s\n", label, clean);
}

void print_error(const GError *error)
{
    if (error)
        print_message("jprof-bpf", "%s", error->message);
}

void print_warnings(const GPtrArray *texts)
{
    for (guint i = 0; i < texts->len; i++)
        print_message("warning", "%s", (const char *)texts->pdata[i]);
}

void print_log_entry(const char *domain, GLogLevelFlags level, const char *text, void *unused)
{
    if (level & (G_LOG_LEVEL_INFO | G_LOG_LEVEL_DEBUG))
        print_verbose("%s", text);
    else
        print_message(level & G_LOG_LEVEL_MESSAGE ? "note" : "warning", "%s", text);
}

#define HOUR_NS (3600 * SECOND_NS)
#define MAX_RARE_WARNINGS 64

void rare_warnings_add(RareWarnings *rare, const char *text)
{
    if (!rare->given || clock_now_ns() - rare->hour_began_ns > HOUR_NS) {
        rare_warnings_clear(rare);
        rare->given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        rare->hour_began_ns = clock_now_ns();
    }
    if (g_hash_table_size(rare->given) < MAX_RARE_WARNINGS &&
        g_hash_table_add(rare->given, g_strdup(text)))
        g_ptr_array_add(rare->warnings, g_strdup(text));
}

void rare_warnings_clear(RareWarnings *rare)
{
    g_clear_pointer(&rare->given, g_hash_table_unref);
}
