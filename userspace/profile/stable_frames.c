#include "profile/stable_frames.h"

#include "base/stable_names.h"

static char *stable_name(const Frame *frame)
{
    if (!frame->name)
        return NULL;
    if (frame_is_java(frame))
        return stable_java_name(frame->name);
    return frame->language == LANGUAGE_NATIVE ? stable_native_name(frame->name) : NULL;
}

FrameId stable_frame_intern(Recording *recording, const Frame *given)
{
    g_autofree char *name = stable_name(given);
    g_autofree char *binary = given->binary ? stable_path(given->binary) : NULL;
    g_autofree char *source_file =
        frame_is_java(given) && given->source_file ? stable_java_name(given->source_file) : NULL;
    Frame frame = *given;
    frame.name = name ?: given->name;
    frame.signature = name ? NULL : given->signature; /* a generated class's may differ too */
    frame.binary = binary ?: given->binary;
    frame.source_file = source_file ?: given->source_file;
    return recording_intern_frame(recording, &frame);
}
