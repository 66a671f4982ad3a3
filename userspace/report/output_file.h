/*
 * One file that --output names. It has mode 0600, and belongs to whoever called sudo. We may be
 * root in a user's folder, so no link is followed, and no file of value is replaced.
 */
#pragma once

#include "report/folder.h"

typedef struct {
    const char *path;
    /* For a kind that may replace an earlier one: the line that marks it, and what it is called. */
    const char *last_line;
    const char *kind;
} OutputFile;

/* Whether output_file_write() could write there now. Otherwise, only an empty file is replaced. */
bool output_file_check(const OutputFile *file, GError **error);

/* All or nothing. */
bool output_file_write(const OutputFile *file, FileWriter writer, const void *content,
                       GError **error);
