#include "profile/state.h"

const char *const STATE_NAMES[] = {
    [STATE_RUNNING] = "running",     [STATE_RUNNABLE] = "runnable", [STATE_THROTTLED] = "throttled",
    [STATE_SAFEPOINT] = "safepoint", [STATE_LOCK] = "lock",         [STATE_WAIT] = "wait",
    [STATE_SLEEP] = "sleep",         [STATE_NETWORK] = "network",   [STATE_DISK] = "disk",
    [STATE_OTHER] = "other",         [STATE_IDLE] = "idle",
};

State state_named(const char *name)
{
    State state = 0;
    while (state < STATE_COUNT && g_strcmp0(name, STATE_NAMES[state]) != 0)
        state++;
    return state;
}

FrameId state_ending(Recording *recording, State state, const char *class_name)
{
    g_autofree char *name =
        g_strconcat("[", STATE_NAMES[state], class_name ? " " : "", class_name ?: "", "]", NULL);
    return recording_intern_frame(recording, &(Frame){.name = name, .language = LANGUAGE_NONE});
}
