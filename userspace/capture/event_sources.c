#include "capture/event_sources.h"

/* bpf/rules.mk defines FOR_EACH_EVENT. */
#define DECLARE(name) extern const EventSource name##_source;
FOR_EACH_EVENT(DECLARE)

const EventSource *event_source(Event event)
{
#define RETURN_IF_MEANT(name)                                                                      \
    if (event == event_named(#name))                                                               \
        return &name##_source;
    FOR_EACH_EVENT(RETURN_IF_MEANT)
    return NULL;
}
