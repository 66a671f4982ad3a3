/* Checksums of a file's code, by which a copy of it is known in a process's anonymous memory. */
#pragma once

#include "runtime/native/elf_digest.h"
#include "system/process/memory.h"

#include "bpf/tables.h"

#define CHECKSUMMED_PAGE 4096
#define MAX_CHECKSUMMED_PAGES (1 << 17) /* 512 MB of code */

/* Of the part of each page that a segment fills, for all segments in turn. */
GArray *code_checksums_make(const GArray *segments, const uint8_t *file, size_t size);

/* Memory that equals the file from this offset on. */
typedef struct {
    struct address_range range;
    uint64_t offset;
} CodeCopy;

#define MAX_CODE_COPIES 16 /* each page that differs splits one */

/* The bias of a copy, made anywhere, that begins with the whole page at this address. */
bool code_checksums_find_bias(const ElfDigest *digest, Memory *memory, uint64_t address,
                              uint64_t *bias);

/* Appends the CodeCopys within `range`, for a file that is loaded `bias` above its addresses. */
void code_checksums_find_copies(const ElfDigest *digest, Memory *memory, uint64_t bias,
                                struct address_range range, GArray *copies);
