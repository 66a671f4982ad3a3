/* The strings, functions and locations that one message's stacks need, each numbered from 1. */
#pragma once

#include "format/wire/numbering.h"
#include "format/wire/stacks.h"

typedef struct {
    Numbering strings;   /* of char */
    Numbering functions; /* of WireFunction */
    Numbering locations; /* of WireLocation */
    size_t bytes;        /* at most, of these and of the stacks, in either format */
} Tables;

Tables tables_new(void);
void tables_clear(Tables *tables);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tables, tables_clear)

/* 0 for NULL. The text is not copied. */
uint32_t tables_string(Tables *tables, const char *text);

/* Writes the numbers of the stack's locations, leaf first, and returns how many there are. */
size_t tables_add_stack(Tables *tables, const WireStacks *stacks, StackId stack,
                        uint32_t locations[WIRE_MAX_DEPTH]);

/* A new array of the strings by their numbers, with "" first. They are not copied. */
char **tables_list_strings(const Tables *tables, size_t *count);
