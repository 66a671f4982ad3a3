#include "base/java_name.h"

#include "base/java_spelling.h"

#include <glib.h>
#include <string.h>

char *java_name_format(const char *class_name, const char *method_name)
{
    size_t class_length = strlen(class_name);
    size_t capacity = (class_length + 1 + strlen(method_name)) * SPELLING_MAX_GROWTH;
    g_autofree char *buffer = g_malloc(capacity);
    Spelling name = {.bytes = buffer, .capacity = capacity};
    spell_method(&name, class_name, class_length, method_name);
    return g_strndup(buffer, name.length);
}
