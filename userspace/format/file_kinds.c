#include "format/file_kinds.h"

#include "format/jfr/format.h"

#include <string.h>

#define MAGIC(bytes) bytes, sizeof(bytes) - 1
#define UTF16 "it is UTF-16 text; save it as UTF-8, or convert it with iconv -f UTF-16"
#define PACKED "it is an archive, or compressed other than with gzip; unpack it first"

static const struct {
    const char *magic;
    size_t length;
    const char *advice;
} BINARY_FORMATS[] = {
    {MAGIC("\xff\xfe"), UTF16},
    {MAGIC("\xfe\xff"), UTF16},
    {MAGIC("PERFILE2"), "it is perf's own data; fold it with perf script report stackcollapse"},
    {MAGIC("\177ELF"), "it is a program, not a profile"},
    {MAGIC("PK\3\4"), PACKED},
    {MAGIC("\x28\xb5\x2f\xfd"), PACKED},
    {MAGIC("\3757zXZ"), PACKED},
    {MAGIC("BZh91AY"), PACKED},
    {MAGIC("\x1f\x8b"), "it was compressed twice; unpack it once"},
};

static const struct {
    const char *pattern;
    const char *advice;
} TEXT_FORMATS[] = {
    {"(?i)^<(!doctype|html|\\?xml|svg)",
     "it is an HTML or SVG page; give the folded or pprof file that it was made from"},
    {"^(\\{|\\[\\s*(\\{|$))", "it is JSON text; export the profile as folded stacks or pprof"},
    {"\\s\\d+\\.\\d{6,9}:(\\s|$)",
     "it is the output of perf script; fold it with stackcollapse-perf.pl"},
    {"^\\s*\\d+\\.\\d+%\\s",
     "it is the output of perf report; use perf script report stackcollapse instead"},
    {"^---\\s", "it is async-profiler's text output; record with -o collapsed"},
};

#define TAR_MAGIC_OFFSET 257

bool file_kind_check(const char *head, size_t length, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(BINARY_FORMATS); i++) {
        if (length >= BINARY_FORMATS[i].length &&
            memcmp(head, BINARY_FORMATS[i].magic, BINARY_FORMATS[i].length) == 0)
            return fail(error, "%s", BINARY_FORMATS[i].advice);
    }
    bool is_tar = length > TAR_MAGIC_OFFSET + strlen("ustar") && !head[TAR_MAGIC_OFFSET - 1] &&
                  memcmp(head + TAR_MAGIC_OFFSET, "ustar", strlen("ustar")) == 0;
    return !is_tar || fail(error, PACKED);
}

bool file_kind_is_jfr(const char *head, size_t length)
{
    return length >= sizeof JFR_MAGIC && memcmp(head, JFR_MAGIC, sizeof JFR_MAGIC) == 0;
}

/* Fields count from 1. Those of a profile are numbers or have a length, as the low bits say. */
static bool may_be_tag(guchar byte)
{
    return byte / 8 > 0 && (byte % 8 == 0 || byte % 8 == 2);
}

/*
 * Protocol buffers have no magic number, but are full of small numbers. A name in a folded file may
 * hold such bytes too, so a first line that ends in a count decides.
 */
bool file_kind_is_pprof(const char *head, size_t length)
{
    if (length == 0 || !may_be_tag(head[0]))
        return false;
    size_t small_bytes = 0;
    for (size_t i = 0; i < length; i++)
        small_bytes += (guchar)head[i] < '\t';
    g_autofree char *text = g_strndup(head, length);
    return small_bytes > 0 && !g_regex_match_simple("^\\s*\\S[^\\n]*[ \\t]\\d+[ \\t\\r]*(\\n|$)",
                                                    text, G_REGEX_RAW, 0);
}

const char *file_kind_explain_line(const char *line)
{
    g_autofree char *start = g_strndup(line, FORMAT_HEAD_SIZE);
    for (size_t i = 0; i < G_N_ELEMENTS(TEXT_FORMATS); i++) {
        if (g_regex_match_simple(TEXT_FORMATS[i].pattern, start, G_REGEX_RAW, 0))
            return TEXT_FORMATS[i].advice;
    }
    return NULL;
}
