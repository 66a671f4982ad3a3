/* Writes /tmp/perf-PID.map, from any thread, until the control page or the file says to stop. */
#pragma once

#include "base/java_spelling.h"
#include "jvmhelper/control.h"

#define MAX_NAME_LENGTH SPELLED_METHOD_BYTES

/*
 * Abandons the previous map, if any, and creates a new one. On false, the status says why. If the
 * collector is to write into it, new lines are kept in memory until writer_end_listing().
 */
bool writer_begin(ControlPage *control, bool collector_lists);

/* Tells that all older code has been written. */
void writer_end_listing(ControlPage *control);

bool writer_is_active(const ControlPage *control);

/* Writes one line, or stops the writer if it must not or cannot. `name` may be empty. */
void writer_append(ControlPage *control, const void *code, int32_t size, const Spelling *name);

/* The first cause since writer_begin() is the one that stays in the page. */
void writer_stop(ControlPage *control, WriterStatus cause, int error_number);
