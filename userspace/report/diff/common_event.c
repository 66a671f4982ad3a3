#include "report/diff/diff.h"

#include "profile/model.h"

static char *list_events(EventSet events)
{
    GString *list = g_string_new(NULL);
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (events & EVENT_BIT(event))
            g_string_append_printf(list, "%s%s", list->len ? ", " : "", EVENTS[event].name);
    }
    return g_string_free(list, false);
}

/* Returns the unit of the event that is kept. */
static Unit keep_only(Recording *recording, EventSet kept)
{
    Unit unit = UNIT_SAMPLES;
    for (size_t i = 0; i < recording_profile_count(recording); i++) {
        Profile *profile = recording_profile(recording, i);
        if (kept & EVENT_BIT(profile_measure(profile).event))
            unit = profile_measure(profile).unit;
        else
            profile_drop_samples(profile);
    }
    return unit;
}

bool common_event_keep(Recording *const sides[2], const char *const names[2], EventSet wanted,
                       GError **error)
{
    EventSet common =
        recording_events(sides[0]) & recording_events(sides[1]) & (wanted ?: ALL_EVENTS);
    g_autofree char *before = list_events(recording_events(sides[0]));
    g_autofree char *after = list_events(recording_events(sides[1]));
    if (__builtin_popcount(common) != 1)
        return fail(
            error, "diff compares one event with the same event, but %s has %s and %s has %s; %s",
            names[0], before, names[1], after,
            common
                ? "choose one with --event"
                : "give two profiles of one event, or say with --event what a folded file holds");

    Unit units[] = {keep_only(sides[0], common), keep_only(sides[1], common)};
    g_autofree char *event = list_events(common);
    return units[0] == units[1] ||
           fail(error,
                "%s has %s in %s and %s in %s, whose shares cannot be compared; record both in the "
                "same way",
                names[0], event, UNIT_NAMES[units[0]], names[1], UNIT_NAMES[units[1]]);
}
