#include "runtime/hotspot/jvm_support.h"

#include "runtime/hotspot/attach/gate.h"

/* Containers come and go for months, and can claim any release. */
#define MAX_REMEMBERED_PROBLEMS 4096
#define MAX_RELEASE 255

const UnwalkableWords *unwalkable_words(UnwalkableKind kind)
{
    static const UnwalkableWords words[UNWALKABLE_KIND_COUNT] = {
        [UNWALKABLE_OTHER] = {"other", NULL, NULL},
        [UNWALKABLE_OPENJ9] = {"openj9", "OpenJ9", "it is OpenJ9, and not HotSpot"},
        [UNWALKABLE_ZERO] = {"zero", "Zero", "it is HotSpot's Zero VM"},
        [UNWALKABLE_32_BIT] = {"32_bit", "32-bit", "it is a 32-bit JVM"},
    };
    return &words[kind];
}

UnwalkableKind unwalkable_kind_by_files(Guard *guard, int proc_fd)
{
    g_autoptr(Mappings) mappings = mappings_read(guard, proc_fd);
    if (!mappings || !mappings->len)
        return UNWALKABLE_OTHER;
    for (guint i = 0; i < mappings->len; i++) {
        if (g_str_has_prefix(mapping_file_name(mappings_at(mappings, i)), "libj9vm"))
            return UNWALKABLE_OPENJ9;
    }
    /* A 64-bit program has at least its loader above 4 GB. */
    bool is_low = mappings_at(mappings, mappings->len - 1)->start <= UINT32_MAX;
    return is_low ? UNWALKABLE_32_BIT : UNWALKABLE_OTHER;
}

JvmCounts jvm_counts;

void jvm_support_warn_of_release(int feature, GPtrArray *warnings)
{
    static bool has_warned[MAX_RELEASE + 1];
    if (feature <= NEWEST_TESTED_RELEASE || has_warned[MIN(feature, MAX_RELEASE)])
        return;
    has_warned[MIN(feature, MAX_RELEASE)] = true;
    g_ptr_array_add(warnings,
                    g_strdup_printf("JDK %d is newer than %d, the last release that jprof-bpf was "
                                    "tested on, so its stacks may be truncated or wrong; update "
                                    "jprof-bpf",
                                    feature, NEWEST_TESTED_RELEASE));
}

void jvm_support_warn_of_problem(const char *owner, pid_t pid, const char *problem,
                                 GPtrArray *warnings)
{
    static GHashTable *given;
    if (!given)
        given = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_hash_table_size(given) == MAX_REMEMBERED_PROBLEMS)
        g_hash_table_remove_all(given);
    if (g_hash_table_add(given, g_strjoin("\n", owner, problem, NULL)))
        g_ptr_array_add(warnings, g_strdup_printf("JVM %d in %s %s", pid, owner, problem));
}

JvmCounts jvm_support_take_counts(void)
{
    JvmCounts taken = jvm_counts;
    jvm_counts = (JvmCounts){0};
    return taken;
}
