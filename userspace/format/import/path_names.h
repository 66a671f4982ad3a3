/* What to call an input. */
#pragma once

#include <stdbool.h>

#define STDIN_PATH "-"

/* For messages. */
const char *path_label(const char *path);

/* Whether the file has a name such as an agent gives each window in its store. */
bool path_is_of_window(const char *path);

/* A new string: the file's name without its folder and the usual endings, such as .alloc.pb.gz. */
char *path_stem(const char *path);
