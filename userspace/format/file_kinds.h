/* Tells what a file is by its content, and says what to do with the kinds that are not read. */
#pragma once

#include "base/error.h"

#define FORMAT_HEAD_SIZE 4096

/* `head` is the start of a file, decompressed. Fails for a known format of another kind. */
bool formats_check(const char *head, size_t length, GError **error);

bool formats_is_pprof(const char *head, size_t length);

/* What a file may be whose first line of text is no folded stack, or NULL. */
const char *formats_explain_line(const char *line);
