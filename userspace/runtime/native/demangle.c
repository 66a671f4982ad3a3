#include "runtime/native/demangle.h"

#include "runtime/native/symbol_table.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

typedef int (*Demangler)(const char *name, int options, demangle_callbackref append, void *output);

typedef struct {
    GString *text;
    jmp_buf too_long;
} Output;

/* Each few bytes of a mangled name can double its length, and libiberty has no way to stop. */
static void append(const char *part, size_t length, void *data)
{
    Output *output = data;
    if (output->text->len + length > MAX_SYMBOL_NAME_BYTES)
        longjmp(output->too_long, 1);
    g_string_append_len(output->text, part, (gssize)length);
}

static bool run(Demangler demangler, const char *name, GString *text)
{
    Output output = {.text = g_string_truncate(text, 0)};
    if (setjmp(output.too_long))
        return false;
    return demangler(name, DMGL_AUTO, append, &output);
}

char *demangle(const char *name)
{
    GString *text = g_string_new(NULL);
    /* Rust's older names are valid as C++ too. */
    bool done =
        run(rust_demangle_callback, name, text) || run(cplus_demangle_v3_callback, name, text);
    return g_string_free(text, !done);
}
