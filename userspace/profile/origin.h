/* Whose code a frame is. docs/reports.md says how the application is told from its libraries. */
#pragma once

#include "profile/recording.h"

/* The later in this list, the more a frame tells its programmer. kinds.js has these numbers. */
typedef enum {
    ORIGIN_NONE,    /* no code, or code without a name */
    ORIGIN_HIDDEN,  /* method handles, and the classes made for lambdas and proxies */
    ORIGIN_SYSTEM,  /* the kernel, the C library, stubs, and the JDK's means of waiting */
    ORIGIN_NATIVE,  /* other native code */
    ORIGIN_RUNTIME, /* the rest of the JDK, and of Python's and Node's own libraries */
    ORIGIN_LIBRARY, /* other Java, JavaScript and Python that is not the application */
    ORIGIN_APPLICATION,
} Origin;

/* It goes by the recording's `application`. */
Origin origin_of(const Recording *recording, const Frame *frame);

/* Whether a filter, an interceptor or an aspect calls it to let the request go on. */
bool frame_passes_work_on(const Frame *frame);

/* Whether it only leads a stream's elements from one step to the next. */
bool frame_runs_stream(const Frame *frame);

/* Sets its `application`, which may be NULL, and warns of each prefix that no frame has. */
void recording_set_application(Recording *recording, const char *const *prefixes);
