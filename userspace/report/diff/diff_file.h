/*
 * The file that diff writes. We may be root in a user's folder, so no link is followed in its
 * place, and only an empty file or an earlier page of diff is replaced.
 */
#pragma once

#include "report/folder.h"

/* Whether it could be written now. */
bool diff_file_check(const char *path, GError **error);

/* All or nothing. The file has mode 0600, and belongs to whoever called sudo. */
bool diff_file_write(const char *path, FileWriter writer, const void *content, GError **error);
