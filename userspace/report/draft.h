/* A file gets its name only once it is complete, so even a kill leaves no half of one. */
#pragma once

#include <stdbool.h>
#include <stdio.h>
#include <sys/stat.h>

/* Need not check its writes: the stream remembers a failure. */
typedef void (*FileWriter)(FILE *out, const void *content);

/* Closes `fd`. On failure, errno says why. */
typedef bool (*FileFiller)(int fd, FileWriter writer, const void *content);

/* The plain FileFiller. */
bool file_fill(int fd, FileWriter writer, const void *content);

typedef struct {
    const char *name;
    FileWriter writer;
    const void *content;
    FileFiller fill;
} NewFile;

/*
 * Writes it in `folder`, mode 0600, for whoever called sudo, and replaces one of that name. On
 * success `status` tells which file it is. On failure nothing is left, and errno says why.
 */
bool draft_write(int folder, const NewFile *file, struct stat *status);
