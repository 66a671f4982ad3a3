/*
 * The weight of each stack at each time. It is packed as:
 *
 *     the number of stacks; by stack, the step to its node; then by stack, its thread
 *     the number of sides, and for each:
 *         its title; a tick's milliseconds; the number of ticks with samples; the step to each
 *         the number of rows; three columns by row: the step to its stack,
 *             1 + the index of its tick (0 for no time), its weight
 */
#pragma once

#include "profile/merged_tree.h"
#include "report/page.h"

typedef struct {
    union {
        const Chain *chain; /* until the tree is packed */
        uint32_t node;
    };
    uint32_t thread;
    uint32_t side;
    uint64_t time_ns; /* or NO_TIME */
    uint64_t weight;
} SampleRow;

/* Sorts `rows`, an array of SampleRow. */
void packed_rows_write(GArray *rows, const PageSubject *sides, size_t side_count, GString *bytes);
