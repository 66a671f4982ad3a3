/* Opens the very file behind a mapping, whatever has become of its path. */
#pragma once

#include "system/process/file_head.h"
#include "system/process/mappings.h"
#include "system/process/memory.h"

#define KNOWN_ANCESTORS 4

/* The ways to a process's files, opened once for all of its mappings. */
typedef struct {
    Guard *guard;
    int proc_fd;
    int root_fd;    /* its own, or once it is gone, that of its nearest living ancestor */
    Memory *memory; /* this and the next are NULL if the process is gone */
    Mappings *current;
} FileSource;

/* `is_replaced` means that the pid runs another program now. */
FileSource file_source_new(Guard *guard, pid_t pid, bool is_replaced,
                           const pid_t ancestors[KNOWN_ANCESTORS]);
void file_source_clear(FileSource *source);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FileSource, file_source_clear)

/*
 * An O_PATH descriptor, or -1. While the file is mapped, this works for deleted files and memfds
 * too. After that its path is believed, if the inode fits and has not changed since.
 */
int file_source_open_file(const FileSource *source, const Mapping *mapping);

/* For code that may have been moved: mappings_read_file_above(), if that code is still there. */
Mappings *file_source_area_above(const FileSource *source, const Mapping *mapping);

/* An O_PATH descriptor, or -1, for an area just as /proc lists it. */
int file_source_open_area(const FileSource *source, const Mapping *area);

/*
 * Tells whether the process has other bytes mapped than a file's head, `bias` above its address.
 * On overlayfs, a file that is overwritten stays mapped as it was, but opens as it is now.
 */
bool file_source_contradicts(const FileSource *source, const Mapping *mapping, FileHead head,
                             uint64_t bias);

/* Tells whether `part` maps some of what `whole` maps once more, as V8 does with its builtins. */
bool file_source_shows_copy(const FileSource *source, const Mapping *part, const Mapping *whole);
