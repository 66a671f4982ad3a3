#include "profile/causes.h"

#define MOST_CAUSES 5
#define LEAST_SHARE 0.02 /* of all but the first */

/* Shares of the weight outside GC and JIT. A method in nearly every stack explains nothing. */
#define LARGE_SHARE 0.1
#define TRUNK_SHARE 0.8

static uint64_t shown_weight(const MethodAmounts *method)
{
    return 2 * method->own[0] >= method->total[0] ? method->total[0] : method->own[0];
}

static int compare_causes(gconstpointer left, gconstpointer right)
{
    const Cause *a = left;
    const Cause *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return strcmp(a->name, b->name);
}

static void cause_clear(gpointer cause)
{
    g_free(((Cause *)cause)->name);
    g_free(((Cause *)cause)->mostly);
}

/* They borrow the attribution's strings. */
static GArray *rank_methods(const Attribution *attribution)
{
    GArray *ranked = g_array_new(false, false, sizeof(Cause));
    for (guint i = 0; i < attribution->methods->len; i++) {
        const MethodAmounts *method = attribution_method(attribution, i);
        Cause cause = {(char *)method->name, method->kind, method->total[0], shown_weight(method),
                       NULL};
        if (2 * method->destination_weight > cause.weight)
            cause.mostly = (char *)method->destination;
        if (cause.weight > 0)
            g_array_append_val(ranked, cause);
    }
    g_array_sort(ranked, compare_causes);
    return ranked;
}

Answer answer_find(const Profile *const *profiles, size_t count, bool with_idle)
{
    g_autoptr(Attribution) attribution = attribution_new();
    attribution_add(attribution, profiles, count, 0, with_idle);
    for (guint i = 0; i < attribution->methods->len; i++) {
        MethodAmounts *method = attribution_method(attribution, i);
        method->size = (double)method->total[0];
    }
    double work = (double)(attribution->total[0] - attribution->gc_and_jit[0]);
    attribution_assign(attribution, LARGE_SHARE * work, TRUNK_SHARE * work);

    g_autoptr(GArray) ranked = rank_methods(attribution);
    g_autoptr(GPtrArray) picked =
        answer_pick(&(Answer){ranked, attribution->total[0]}, MOST_CAUSES);
    Answer answer = {g_array_new(false, false, sizeof(Cause)), attribution->total[0]};
    g_array_set_clear_func(answer.causes, cause_clear);
    for (guint i = 0; i < picked->len; i++) {
        Cause cause = *(const Cause *)picked->pdata[i];
        cause.name = g_strdup(cause.name);
        cause.mostly = g_strdup(cause.mostly);
        g_array_append_val(answer.causes, cause);
    }
    return answer;
}

void answer_clear(Answer *answer)
{
    g_clear_pointer(&answer->causes, g_array_unref);
}

GPtrArray *answer_pick(const Answer *answer, guint most)
{
    GPtrArray *picked = g_ptr_array_new();
    bool lacks_application = most > 1;
    for (guint i = 0; i < answer->causes->len; i++) {
        Cause *cause = &g_array_index(answer->causes, Cause, i);
        if (i > 0 && (double)cause->weight < LEAST_SHARE * (double)answer->weight)
            break;
        bool is_wanted = lacks_application && cause->kind == METHOD_APPLICATION;
        if (picked->len < most)
            g_ptr_array_add(picked, cause);
        else if (is_wanted)
            picked->pdata[most - 1] = cause;
        lacks_application &= !is_wanted;
    }
    return picked;
}
