/* Makes one recording of pprof, JFR and folded files, and report folders. */
#pragma once

#include "base/error.h"
#include "format/folded/reader.h"

typedef struct {
    Recording *recording; /* has samples */
    GPtrArray *warnings;
    /* Whether a folded file had them, so that a report without them would lose something. */
    bool has_folded_threads;
    bool has_folded_lines;
} Import;

/*
 * `paths` ends with NULL, and "-" is stdin. If `stated` has events, the recording has those and no
 * others. Clear the import even after a failure.
 */
bool import_paths(Import *import, const char *const *paths, StatedMeasure stated, GError **error);
void import_clear(Import *import);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Import, import_clear)
