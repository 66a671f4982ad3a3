#include "report/file_stems.h"

#include "base/hash.h"
#include "profile/measure.h"

struct FileStems {
    GHashTable *taken;        /* in lower case */
    GHashTable *last_numbers; /* by plain stem, so that many equal names take linear time */
};

static bool try_to_take(FileStems *stems, const char *stem)
{
    return g_hash_table_add(stems->taken, g_ascii_strdown(stem, -1));
}

FileStems *file_stems_new(void)
{
    FileStems *stems = g_new(FileStems, 1);
    stems->taken = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    stems->last_numbers = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    try_to_take(stems, "index");
    try_to_take(stems, "summary");
    return stems;
}

void file_stems_free(FileStems *stems)
{
    g_hash_table_unref(stems->taken);
    g_hash_table_unref(stems->last_numbers);
    g_free(stems);
}

/* Starts with a letter or digit, so that it is neither hidden nor taken for an option. */
static GString *keep_safe_characters(const char *name)
{
    GString *stem = g_string_new(NULL);
    while (*name && !g_ascii_isalnum(*name))
        name++;
    for (; *name; name++) {
        if (g_ascii_isalnum(*name) || *name == '-' || *name == '.')
            g_string_append_c(stem, *name);
        else if (!g_str_has_suffix(stem->str, "_"))
            g_string_append_c(stem, '_');
    }
    return stem->len > 0 ? stem : g_string_append(stem, "profile");
}

/* Replicas differ near the end of their names, so the middle goes. */
static void shorten(GString *stem)
{
    if (stem->len <= MAX_STEM_LENGTH)
        return;
    g_string_erase(stem, MAX_STEM_LENGTH / 2, stem->len - MAX_STEM_LENGTH);
    stem->str[MAX_STEM_LENGTH / 2] = '_';
}

/* Or `shop.alloc.folded` could be the CPU's file of one profile, and the allocations of another. */
static void avoid_event_ending(GString *stem)
{
    char *dot = strrchr(stem->str, '.');
    g_autofree char *word = g_ascii_strdown(dot ? dot + 1 : "", -1);
    if (dot && (event_named(word) != EVENT_COUNT || unit_named(word) != UNIT_COUNT))
        *dot = '_';
}

char *file_stems_claim(FileStems *stems, const char *name)
{
    GString *stem = keep_safe_characters(name);
    shorten(stem);
    avoid_event_ending(stem);

    gsize plain_length = stem->len;
    char *plain = g_ascii_strdown(stem->str, -1);
    unsigned number = GPOINTER_TO_UINT(g_hash_table_lookup(stems->last_numbers, plain)) ?: 1;
    while (!try_to_take(stems, stem->str))
        g_string_append_printf(g_string_truncate(stem, plain_length), "-%u", ++number);
    g_hash_table_insert(stems->last_numbers, plain, GUINT_TO_POINTER(number));
    return g_string_free(stem, false);
}
