#include "capture/rare_warnings.h"

#include "base/clock.h"

#define HOUR_NS (3600 * SECOND_NS)
#define MAX_IN_AN_HOUR 64

void rare_warnings_add(RareWarnings *rare, const char *text)
{
    if (!rare->given || clock_now_ns() - rare->hour_began_ns > HOUR_NS) {
        rare_warnings_clear(rare);
        rare->given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        rare->hour_began_ns = clock_now_ns();
    }
    if (g_hash_table_size(rare->given) < MAX_IN_AN_HOUR &&
        g_hash_table_add(rare->given, g_strdup(text)))
        g_ptr_array_add(rare->warnings, g_strdup(text));
}

void rare_warnings_clear(RareWarnings *rare)
{
    g_clear_pointer(&rare->given, g_hash_table_unref);
}
