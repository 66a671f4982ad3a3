#include "runtime/hotspot/jvm_support.h"

#include "runtime/hotspot/attach/gate.h"

/* Containers come and go for months, and can claim any release. */
#define MAX_REMEMBERED_PROBLEMS 4096
#define MAX_RELEASE 255

static JvmCounts counts;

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
        g_ptr_array_add(warnings, g_strdup_printf("JVM %d in %s has only truncated stacks: %s", pid,
                                                  owner, problem));
}

void jvm_support_count_untested(void)
{
    counts.untested++;
}

void jvm_support_count_unwalkable(UnwalkableKind kind)
{
    counts.unwalkable[kind]++;
}

JvmCounts jvm_support_take_counts(void)
{
    JvmCounts taken = counts;
    counts = (JvmCounts){0};
    return taken;
}
