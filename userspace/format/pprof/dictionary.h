/* The strings, functions, mappings and locations of a pprof file that is being written. */
#pragma once

#include "format/gzip_stream.h"
#include "profile/method_names.h"

/* More than compilers inline. A longer chain, from a file, is split over several locations. */
#define MAX_LINES_IN_LOCATION 64

typedef struct Dictionary Dictionary;

/* `names` is NULL to have plain names, and else must outlast the dictionary. */
Dictionary *dictionary_new(const Recording *recording, bool has_signatures,
                           const MethodNames *names);
void dictionary_free(Dictionary *dictionary);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dictionary, dictionary_free)

/* 0 for NULL alone: an empty string, which a thread's name can be, gets an index of its own. */
int64_t dictionary_string(Dictionary *dictionary, const char *text);

/*
 * Returns its id. The frames come leaf first, and each is inlined into the next. With no
 * frames, it is PPROF_TRUNCATED.
 */
uint32_t dictionary_location(Dictionary *dictionary, const FrameId *frames, size_t count);

void dictionary_write(Dictionary *dictionary, GzipStream *stream);
