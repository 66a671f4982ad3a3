/* How much one ELF file may hold. docs/limits.md compares some with real programs. */
#pragma once

#define MAX_TABLE_BYTES (1024UL << 20) /* of all sections that are read */
#define MAX_FDE_BYTES (64 << 10)       /* libdw runs it from its start for each row */
#define MAX_DIGEST_BYTES (256UL << 20)
#define MAX_UNWIND_ROWS (16U << 20)
#define MAX_INFERRED_BYTES (8 << 20) /* of code that no table describes */
#define MAX_CODE_SEGMENTS 64
#define MAX_EXPORTS 256
#define MAX_LABEL_BYTES 255 /* a soname, a debug link, a build id in hex, an export's name */
