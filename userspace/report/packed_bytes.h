/* The numbers and strings of packed_samples.h. viewer/model/data.js reads them. */
#pragma once

#include "base/interner.h"

/* Unsigned LEB128. */
static inline void pack_number(GString *bytes, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        g_string_append_c(bytes, (char)(number | 0x80));
    g_string_append_c(bytes, (char)number);
}

/* Its bytes and a NUL. */
static inline void pack_string(GString *bytes, const char *text)
{
    g_string_append_len(bytes, text, (gssize)strlen(text) + 1);
}

/* Their number, then each. */
static inline void pack_strings(GString *bytes, const Interner *texts)
{
    pack_number(bytes, interner_count(texts));
    for (guint i = 0; i < interner_count(texts); i++)
        pack_string(bytes, interner_key(texts, i));
}
