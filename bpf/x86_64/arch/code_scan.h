#pragma once

#include <linux/types.h>

/* What a look at machine code has found so far. */
struct code_scan {
    /* Ahead, over instructions that move sp */
    int offset; /* from the pc */
    int words;  /* popped, less those pushed */
    /* The end of a stub's frame */
    __u64 cfa;
    __u32 fp_slot;
    __u32 resumes; /* the address below the CFA is in a compiled method, but follows no call */
};
