#include "capture/advice.h"

#include "profile/model.h"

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

struct Advice {
    GArray *needs;
    GPtrArray *given; /* texts */
};

Advice *advice_new(void)
{
    Advice advice = {g_array_new(false, false, sizeof(Need)), g_ptr_array_new()};
    return g_memdup2(&advice, sizeof advice);
}

void advice_free(Advice *advice)
{
    g_array_unref(advice->needs);
    g_ptr_array_unref(advice->given);
    g_free(advice);
}

void advice_add(Advice *advice, const char *text, const Profile *profile, pid_t pid,
                uint64_t samples)
{
    if (!text || samples < MIN_PROCESS_SAMPLES)
        return;
    for (guint i = 0; i < advice->needs->len; i++) {
        Need *need = &g_array_index(advice->needs, Need, i);
        if (need->text == text && need->profile == profile) {
            need->samples += samples;
            return;
        }
    }
    g_array_append_vals(advice->needs, &(Need){text, profile, pid, samples}, 1);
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
    double of_container = (double)profile_sample_count(need->profile); /* 0 if it was dropped */
    double of_all = (double)recording_sample_count(profile_recording(need->profile), EVENT_CPU);
    return samples >= MIN_SAMPLES && of_container > 0 &&
           samples >= MIN_SHARE_OF_CONTAINER * of_container && samples >= MIN_SHARE_OF_ALL * of_all;
}

void advice_give(Advice *advice, GPtrArray *warnings)
{
    g_array_sort(advice->needs, by_most_samples);
    for (guint i = 0; i < advice->needs->len; i++) {
        const Need *need = &g_array_index(advice->needs, Need, i);
        if (!matters(need) || g_ptr_array_find(advice->given, need->text, NULL))
            continue;
        g_ptr_array_add(advice->given, (void *)need->text);
        g_ptr_array_add(warnings,
                        g_strdup_printf("process %d in %s: %s", need->pid,
                                        profile_identity(need->profile)->name, need->text));
    }
    g_array_set_size(advice->needs, 0);
}
