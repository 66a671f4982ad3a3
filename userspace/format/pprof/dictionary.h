/* The strings, functions, mappings and locations of a file that is being written. Ids count from 1.
 */
#pragma once

#include "format/pprof/gzip_stream.h"
#include "profile/recording.h"

/* More than compilers inline. Locations share no lines, so a file's endless chain is cut up. */
#define MAX_LINES_IN_LOCATION 64

typedef struct Dictionary Dictionary;

Dictionary *dictionary_new(const Recording *recording);
void dictionary_free(Dictionary *dictionary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dictionary, dictionary_free)

/* 0 for NULL alone: an empty string, which a thread's name can be, gets an index of its own. */
int64_t dictionary_string(Dictionary *dictionary, const char *text);

/* Whether `frame` is a further line of the location of `caller`. */
bool shares_location(const Frame *frame, const Frame *caller);

/* The frames come leaf first, and each shares the location of the next. */
uint64_t dictionary_location(Dictionary *dictionary, const FrameId *frames, size_t count);

/* The root of stacks that are not whole. */
uint64_t dictionary_truncated_location(Dictionary *dictionary);

void dictionary_write(const Dictionary *dictionary, GzipStream *stream);
