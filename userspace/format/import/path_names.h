/* What to call an input. */
#pragma once

#define STDIN_PATH "-"

/* For messages. */
const char *path_label(const char *path);

/* A new string: the file's name without its folder and the usual endings of profiles. */
char *path_stem(const char *path);
