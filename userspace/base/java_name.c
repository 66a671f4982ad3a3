#include "base/java_name.h"

#include "base/java_spelling.h"
#include "base/stable_names.h"

#include <glib.h>
#include <string.h>

char *java_name_format(const char *class_name, const char *method_name)
{
    size_t class_length = strlen(class_name);
    size_t capacity = (class_length + 1 + strlen(method_name)) * SPELLING_MAX_GROWTH;
    g_autofree char *buffer = g_malloc0(capacity + 1);
    Spelling name = {.bytes = buffer, .capacity = capacity};
    spell_method(&name, class_name, class_length, method_name);
    return stable_java_name(buffer) ?: g_strdup(buffer);
}

static const char *primitive_name(char letter)
{
    static const char letters[] = "ZBCSIJFD";
    static const char *const names[] = {"boolean", "byte", "char",  "short",
                                        "int",     "long", "float", "double"};
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? names[found - letters] : NULL;
}

char *java_class_format(const char *class_name)
{
    size_t dimensions = strspn(class_name, "[");
    const char *type = class_name + dimensions;
    g_autofree char *element = dimensions && *type == 'L'
                                   ? g_strndup(type + 1, strcspn(type + 1, ";"))
                                   : g_strdup((dimensions ? primitive_name(*type) : NULL) ?: type);
    /* As the class of a method with an empty name, less the dot. */
    GString *name = g_string_new(NULL);
    g_autofree char *method = java_name_format(element, "");
    g_string_append_len(name, method, (gssize)strlen(method) - 1);
    while (dimensions--)
        g_string_append(name, "[]");
    return g_string_free(name, false);
}

/* Some compilers record a whole path, against the JVM specification. */
static const char *last_part(const char *path)
{
    const char *part = path;
    for (const char *at = path; *at; at++) {
        if (*at == '/' || *at == '\\')
            part = at + 1;
    }
    return part;
}

char *java_text_format(const char *text)
{
    size_t capacity = strlen(text) * SPELLING_MAX_GROWTH;
    Spelling out = {.bytes = g_malloc0(capacity + 1), .capacity = capacity};
    spell_text(&out, text);
    return out.bytes;
}

bool java_name_is_whole(const char *name, const char *class_name, const char *method_name)
{
    g_autofree char *class_text = java_text_format(class_name);
    g_autofree char *method_text = java_text_format(method_name);
    return strlen(name) == strlen(class_text) + 1 + strlen(method_text);
}

/* Both are spelled first, since modified UTF-8 has overlong forms of `.` and `/`. */
char *java_source_path(const char *class_name, const char *source_name)
{
    g_autofree char *package = java_text_format(class_name);
    g_autofree char *source = java_text_format(source_name);
    char *slash = strrchr(package, '/');
    *(slash ? slash + 1 : package) = '\0';
    const char *file = last_part(source);
    const char *extension = strrchr(file, '.');
    if (!extension || !extension[1] || package[0] == '/' || strchr(package, '.'))
        return NULL;
    g_autofree char *path = g_strconcat(package, file, NULL);
    return stable_java_name(path) ?: g_steal_pointer(&path);
}

bool java_name_is_glue(const char *name)
{
    if (g_str_has_prefix(name, "java.lang.invoke."))
        return strstr(name, ".LambdaForm$") || strstr(name, "$Holder.");
    return g_str_has_prefix(name, "jdk.internal.foreign.abi.");
}

bool java_name_is_hidden(const char *name)
{
    static const char *const MARKS[] = {
        "$$Lambda.",  "$Proxy.",         "$$SpringCGLIB", "$$EnhancerBy", "$$FastClassBy",
        "$ByteBuddy", "$HibernateProxy", "_$$_j",         "$MockitoMock", ".access$",
        NULL,
    };
    for (const char *const *mark = MARKS; *mark && strchr(name, '$'); mark++) {
        if (strstr(name, *mark))
            return true;
    }
    return java_name_is_glue(name);
}

char *java_parameters_format(const char *descriptor, bool with_packages)
{
    GString *text = g_string_new("(");
    const char *at = descriptor + (*descriptor == '(');
    while (*at && *at != ')') {
        size_t length = strspn(at, "[");
        length += at[length] == 'L' ? strcspn(at + length, ";") : 0;
        length += at[length] != '\0';
        /* As an array of it, since only that names a class in a descriptor's way. */
        g_autofree char *array = g_strdup_printf("[%.*s", (int)length, at);
        g_autofree char *type = java_class_format(array);
        const char *dot = with_packages ? NULL : strrchr(type, '.');
        const char *shown = dot ? dot + 1 : type;
        g_string_append(text, text->len > 1 ? ", " : "");
        g_string_append_len(text, shown, (gssize)(strlen(shown) - strlen("[]")));
        at += length;
    }
    return g_string_free(g_string_append_c(text, ')'), false);
}
