#include "capture/replacements.h"

static guint count_of(const Replacements *replacements)
{
    return replacements->list ? replacements->list->len : 0;
}

static const Replacement *at(const Replacements *replacements, guint index)
{
    return &g_array_index(replacements->list, Replacement, index);
}

void replacements_add(Replacements *replacements, Replacement added)
{
    guint count = count_of(replacements);
    if (count) /* one that /proc showed can be followed by the events from before the reading */
        added.time_ns = MAX(added.time_ns, at(replacements, count - 1)->time_ns);
    else
        replacements->list = g_array_new(false, false, sizeof(Replacement));
    if (count == MAX_REPLACEMENTS) {
        replacements->forgotten_until_ns = at(replacements, count / 2 - 1)->time_ns;
        g_array_remove_range(replacements->list, 0, count / 2);
    }
    g_array_append_val(replacements->list, added);
}

void replacements_clear(Replacements *replacements)
{
    g_clear_pointer(&replacements->list, g_array_unref);
}

static RecentReplacements from_index(const Replacements *replacements, guint index)
{
    guint count = count_of(replacements) - index;
    return (RecentReplacements){count ? at(replacements, index) : NULL, count};
}

bool replacements_since_generation(const Replacements *replacements, uint32_t generation,
                                   RecentReplacements *recent)
{
    for (guint i = count_of(replacements); i-- > 0;) {
        if (at(replacements, i)->generation == generation) {
            *recent = from_index(replacements, i);
            return true;
        }
    }
    return false;
}

bool replacements_since_time(const Replacements *replacements, uint64_t time_ns,
                             RecentReplacements *recent)
{
    guint index = count_of(replacements);
    while (index > 0 && at(replacements, index - 1)->time_ns > time_ns)
        index--;
    *recent = from_index(replacements, index);
    return time_ns >= replacements->forgotten_until_ns;
}

const Replacement *replacements_find(RecentReplacements recent, uint64_t address)
{
    for (size_t i = 0; i < recent.count; i++) {
        if (address >= recent.first[i].range.start && address < recent.first[i].range.end)
            return &recent.first[i];
    }
    return NULL;
}
