#include "report/notices.h"

#include "report/columns.h"
#include "report/helper_notes.h"

#define NOTED_PERCENT 5
#define MOST_HELPER_NOTES 3

/* It matters where the stacks lack something, or where the user has tried to allow the helper. */
static bool helper_matters(const JvmSummary *jvm, const ProfileStats *stats)
{
    if (jvm->helper != HELPER_SKIPPED)
        return jvm->helper == HELPER_FAILED;
    const char *reason = jvm->reason ?: "";
    uint64_t inexact = stats->coarse_weight + stats->truncated_weight;
    return !g_str_equal(reason, HELPER_NOT_WANTED) &&
           (inexact * 100 >= stats->weight * NOTED_PERCENT || strstr(reason, "JAVA_TOOL_OPTIONS"));
}

static void append_helper_notes(GString *text, const Ranking *cpu)
{
    g_autoptr(HelperNotes) notes = helper_notes_new();
    for (guint i = 0; i < cpu->listed; i++) {
        const Profile *profile = ranking_entry(cpu, i)->first;
        for (size_t j = 0; j < profile->jvms->len; j++) {
            const JvmSummary *jvm = profile_jvm(profile, j);
            if (helper_matters(jvm, ranking_stats(cpu, i)))
                helper_notes_add(notes, jvm->helper == HELPER_SKIPPED ? "skipped" : "failed",
                                 profile->identity.name, jvm->reason);
        }
    }
    g_array_set_size(notes, MIN(notes->len, MOST_HELPER_NOTES));
    helper_notes_append(notes, text);
}

static void append_coarse_note(GString *text, const Ranking *cpu)
{
    uint64_t coarse = 0;
    uint64_t of_jvms = 0;
    for (guint i = 0; i < cpu->listed; i++) {
        const ProfileStats *stats = ranking_stats(cpu, i);
        coarse += stats->coarse_weight;
        of_jvms += stats->java_frames > 0 ? stats->weight : 0;
    }
    if (of_jvms == 0 || coarse * 100 < of_jvms * NOTED_PERCENT)
        return;
    g_autofree char *share = share_format(coarse, of_jvms);
    g_string_append_printf(text,
                           "%s of JVM samples may count for an inlined method's caller; record a "
                           "young JVM with --fine-inlining\n",
                           share);
}

void notices_append(GString *text, const Ranking *cpu)
{
    append_helper_notes(text, cpu);
    append_coarse_note(text, cpu);
}
