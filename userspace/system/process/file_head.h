/* The start of an ELF file, with its layout and build id, by which it is known in memory. */
#pragma once

#include <stdint.h>

#define MAX_HEAD_BYTES 1024

typedef struct {
    uint64_t address; /* as in the file */
    uint32_t size;    /* 0 if it is not mapped read-only */
    uint32_t crc;
} FileHead;
