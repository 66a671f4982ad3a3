/* How large an input may be. docs/limits.md has the main ones. */
#pragma once

#include "base/error.h"
#include "profile/recording.h"

#define MAX_INPUT_GIB 2 /* of one file, after decompression */
#define MAX_INPUT_BYTES ((uint64_t)MAX_INPUT_GIB << 30)
#define MAX_PPROF_MIB 256 /* of another profiler's file, which is read whole */
#define MAX_PPROF_BYTES ((size_t)MAX_PPROF_MIB << 20)
#define MAX_PROFILES_IN_FILE 10000
#define MAX_SUMMARY_MIB 64
#define MAX_LINE_MIB 16
#define MAX_LINES 20000000
#define MAX_FRAMES_IN_LINES 200000000
#define MAX_STORED_SAMPLES 50000000
#define MAX_STACK_DEPTH 65536
#define MAX_CALL_NODES 20000000
#define MAX_FRAME_NAMES 2000000

/* Fails if a recording is too large for the pages. */
bool bounds_check(const Recording *recording, GError **error);

/*
 * After that, the same for its folded files. A small pprof file can give a huge folded one, since
 * it refers to names and frames by number.
 */
bool bounds_check_folded(const Recording *recording, bool threads, bool lines, GError **error);
