/* Tells what a file is by its content, and says what to do with the kinds that are not read. */
#pragma once

#include "base/error.h"

#define FORMAT_HEAD_SIZE 4096

/* `head` is the start of a file, decompressed. Fails for a known format of another kind. */
bool file_kind_check(const char *head, size_t length, GError **error);

bool file_kind_is_jfr(const char *head, size_t length);
bool file_kind_is_pprof(const char *head, size_t length);

/* What a file may be whose first line of text is no folded stack, or NULL. */
const char *file_kind_explain_line(const char *line);
