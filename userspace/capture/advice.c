#include "capture/advice.h"

#define MIN_PROCESS_SAMPLES 5 /* a shorter life may have ended before its map was found */
#define MIN_SAMPLES 30
#define MIN_SHARE_OF_CONTAINER 0.1
#define MIN_SHARE_OF_ALL 0.01

/* The processes of one container that need one text, such as a server's many workers. */
typedef struct {
    const char *text;
    const Profile *profile;
    pid_t pid; /* of one of them */
    uint64_t samples;
} Need;

void advice_add(Advice *advice, const char *text, const Profile *profile, pid_t pid,
                uint64_t samples)
{
    if (!text || samples < MIN_PROCESS_SAMPLES)
        return;
    for (GList *link = advice->needs; link; link = link->next) {
        Need *need = link->data;
        if (need->text == text && need->profile == profile) {
            need->samples += samples;
            return;
        }
    }
    Need need = {text, profile, pid, samples};
    advice->needs = g_list_prepend(advice->needs, g_memdup2(&need, sizeof need));
}

static int by_most_samples(const void *first, const void *second)
{
    const Need *a = first;
    const Need *b = second;
    return (a->samples < b->samples) - (a->samples > b->samples);
}

static bool matters(const Need *need)
{
    double samples = (double)need->samples;
    double of_container = (double)need->profile->totals.count; /* 0 if it was dropped */
    double of_all = (double)need->profile->recording->totals[EVENT_CPU].count;
    return samples >= MIN_SAMPLES && of_container > 0 &&
           samples >= MIN_SHARE_OF_CONTAINER * of_container && samples >= MIN_SHARE_OF_ALL * of_all;
}

void advice_give(Advice *advice, GPtrArray *warnings)
{
    GList *needs = g_list_sort(g_steal_pointer(&advice->needs), by_most_samples);
    for (GList *link = needs; link; link = link->next) {
        const Need *need = link->data;
        if (!matters(need) || g_list_find(advice->given, need->text))
            continue;
        advice->given = g_list_prepend(advice->given, (void *)need->text);
        g_ptr_array_add(warnings, g_strdup_printf("process %d in %s: %s", need->pid,
                                                  need->profile->identity.name, need->text));
    }
    g_list_free_full(needs, g_free);
}
