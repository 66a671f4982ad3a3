/* All that profiling needs of one ELF file. A worker process makes it and hands it over. */
#pragma once

#include "runtime/native/symbol_table.h"
#include "system/process/file_head.h"

#include <stdbool.h>

/* How much one ELF file may hold. docs/limits.md compares some with real programs. */
#define MAX_TABLE_BYTES (1024UL << 20) /* of all sections that are read */
#define MAX_FDE_BYTES (64 << 10)       /* libdw runs it from its start for each row */
#define MAX_DIGEST_BYTES (256UL << 20)
#define MAX_UNWIND_ROWS (16U << 20)
#define MAX_INFERRED_BYTES (8 << 20) /* of code that no table describes */
#define MAX_CODE_SEGMENTS 64
#define MAX_EXPORTS 256
#define MAX_LABEL_BYTES 255 /* a soname, a debug link, a build id in hex, an export's name */

/* A PT_LOAD. */
typedef struct {
    uint64_t offset;
    uint64_t size;
    uint64_t address;
} CodeSegment;

typedef struct {
    char *soname;   /* "" if it has none */
    char *build_id; /* in hex; this and the link are "" if they are missing */
    char *debug_link;
    gboolean is_stripped; /* so a debug file may name more */
    gboolean has_debug_file;
    FileHead head;
    GArray *segments; /* of CodeSegment: the executable ones */
    GArray *rows;     /* of union unwind_row, sorted */
    SymbolTable *functions;
    GVariant *exports; /* a{st}: the addresses of the symbols that runtimes_need_export() */
    /* These two are empty, unless it is an outline with checksums. */
    GArray *loads;     /* of CodeSegment: all */
    GArray *checksums; /* of uint32_t; see code_checksums.h */
} ElfDigest;

/* Returns NULL unless `fd` is a 64-bit ELF file within limits. The others may be its debug file. */
ElfDigest *elf_digest_read(int fd, const int *debug_fds, size_t debug_count);

/*
 * An outline is enough to find a JVM and read it: a digest without rows, symbols or debug files.
 * Checksums are what it takes to know a copy of the file's code. For those, all of it is read.
 */
ElfDigest *elf_digest_read_outline(int fd, bool with_checksums);

void elf_digest_free(ElfDigest *digest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfDigest, elf_digest_free)

GBytes *elf_digest_serialize(const ElfDigest *digest);

/* NULL unless it is in order and within the limits: the worker may have been taken over. */
ElfDigest *elf_digest_deserialize(GBytes *bytes);

/* Finds what to subtract from the addresses of a mapping to get those of the file. */
bool elf_digest_bias(const ElfDigest *digest, uint64_t start, uint64_t end, uint64_t offset,
                     uint64_t *bias);

/* The same by one segment. Returns false unless the mapping has a part of it. */
bool segment_bias(const CodeSegment *segment, uint64_t start, uint64_t end, uint64_t offset,
                  uint64_t *bias);

/* The main function of the child role "elf". Its argument is "whole", "outline" or "checksums". */
int elf_child_main(int argc, char **argv);

/* Its exit status if it reached its RLIMIT_DATA. Any other failure is the file's fault. */
#define ELF_CHILD_OUT_OF_MEMORY 100

#define MAX_DEBUG_FILES 4
#define MAX_CHECKSUMMED_BYTES (4096L << 20) /* of one that has no build id to be known by */

/* The descriptors that they get. */
enum {
    ELF_CHILD_OUTPUT,
    ELF_CHILD_FILE,        /* O_PATH */
    ELF_CHILD_DEBUG_FILES, /* likewise; as many as there are */
    ELF_CHILD_MAX_FDS = ELF_CHILD_DEBUG_FILES + MAX_DEBUG_FILES,
};

/* A GNU build id in hexadecimal. NULL if it is too short or too long to be one. */
char *build_id_format(const uint8_t *bytes, size_t size);

/* Where a separate debug file may be, for the file at `path`. Empty if it needs none. */
GStrv elf_digest_debug_places(const ElfDigest *digest, const char *path);
