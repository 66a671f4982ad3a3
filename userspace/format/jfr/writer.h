/* All profiles of a recording as a JFR file of one chunk. docs/jfr.md says what goes where. */
#pragma once

#include "base/error.h"
#include "format/jfr/format.h"
#include "profile/recording.h"

#include <stdio.h>

typedef struct {
    const Recording *recording;
    JfrHeader header;
} JfrPlan;

/*
 * The header gives the file's size, and a pipe cannot be rewound. So this goes through all once
 * without writing. It fails if JFR cannot hold the recording.
 */
bool jfr_plan(JfrPlan *plan, const Recording *recording, GError **error);

/* A failure to write shows in ferror(out). */
void jfr_write(const JfrPlan *plan, FILE *out);
