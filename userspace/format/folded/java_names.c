#include "format/folded/java_names.h"

#include "base/java_name.h"
#include "base/stable_names.h"

#include <glib.h>
#include <string.h>

#define TYPE_CODES "VZBCSIJFDL["    /* of a descriptor */
#define MAX_NAME_LENGTH (3 * 65535) /* a class, a method and a descriptor */
#define MAX_CLASS_LENGTH 1024       /* each sample has it as a label */
#define ANY_METHOD ".m"

/* What C compilers and Go append to a function, and the endings of files. Digits may follow. */
static const char *const OTHER_ENDINGS[] = {
    "", "cold", "localalias", "plt", "so", "dll", "dylib", "exe", "js", "py", "rb", "php", NULL};
static const char *const GO_CLOSURES[] = {"func", "gowrap", "deferwrap", NULL};

/* Go's `time.Time.abs` has the form of Java's `shop.Cart.add`. */
static const char *const GO_PACKAGES[] = {
    "bufio", "bytes",   "context", "crypto",  "errors", "fmt",     "io",      "log",
    "main",  "math",    "net",     "os",      "regexp", "reflect", "runtime", "slices",
    "sort",  "strconv", "strings", "syscall", "sync",   "testing", "time",    NULL};

static bool is_one_of_with_number(const char *text, const char *const *words)
{
    size_t length = strlen(text);
    while (length > 0 && g_ascii_isdigit(text[length - 1]))
        length--;
    g_autofree char *word = g_strndup(text, length);
    return g_strv_contains(words, word);
}

static bool is_identifier(const char *text, const char *also_allowed)
{
    for (const char *at = text; *at; at++) {
        if (!g_ascii_isalnum(*at) && (guchar)*at < 0x80 && !strchr(also_allowed, *at))
            return false;
    }
    return *text && !g_ascii_isdigit(*text);
}

static bool is_method(const char *text)
{
    if (g_str_equal(text, "<init>") || g_str_equal(text, "<clinit>"))
        return true;
    /* Kotlin's names hold dashes. Plenty of Java methods are called `func`, but few `func1`. */
    bool is_go_closure = !g_str_equal(text, "func") && is_one_of_with_number(text, GO_CLOSURES);
    return is_identifier(text, "_$-") && !is_go_closure &&
           !is_one_of_with_number(text, OTHER_ENDINGS);
}

/* `parts` are the packages and then the class. */
static bool follows_conventions(char *const *parts, size_t count, const char *method)
{
    const char *class_name = parts[count - 1];
    if (strchr(class_name, '$'))
        return true;
    if (!g_ascii_isupper(*class_name) && (guchar)*class_name < 0x80)
        return false;
    for (size_t i = 0; i + 1 < count; i++) {
        if (g_ascii_isupper(*parts[i]))
            return false;
    }
    /* Go's nested packages have slashes. Both Go and C# begin public methods with a capital. */
    return count > 2 || (!g_ascii_isupper(*method) && !g_strv_contains(GO_PACKAGES, parts[0]));
}

/* Spells the name, whose class has slashes. */
static char *spell(const char *class_name, const char *method)
{
    /* The JVM's own encoding, which java_name_format() takes, has no characters of four bytes. */
    char *name = g_strjoin(".", class_name, method, NULL);
    if (strpbrk(name, "\xf0\xf1\xf2\xf3\xf4"))
        return g_strdelimit(name, "/", '.');
    g_free(name);
    return java_name_format(class_name, method);
}

/* Whether a part of a class's name is the address or hash that makes a hidden class unique. */
static bool is_unique_suffix(const char *part)
{
    return g_ascii_isdigit(*part) && !part[strspn(part, "0123456789abcdefx")];
}

static char *recognize_parts(char *class_name, const char *method, bool is_marked)
{
    g_auto(GStrv) parts = g_strsplit_set(class_name, "./+", -1);
    size_t count = g_strv_length(parts);
    if (count > 1 && is_unique_suffix(parts[count - 1]))
        count--;
    if (count == 0 || !is_method(method))
        return NULL;

    size_t length = count - 1;
    for (size_t i = 0; i < count; i++) {
        if (!is_identifier(parts[i], "_$"))
            return NULL;
        length += strlen(parts[i]);
    }
    /* Go has both separators, as in `net/http.Header.get`. */
    bool is_mixed = memchr(class_name, '/', length) && memchr(class_name, '.', length);
    if (is_mixed || memchr(class_name, '+', length))
        return NULL;
    if (!is_marked && !follows_conventions(parts, count, method))
        return NULL;
    return spell(g_strdelimit(class_name, ".", '/'), method);
}

/* A perf map has `Ljava/util/HashMap;::get`, and folding turns its semicolon into a colon. */
static char *recognize_from_perf_map(char *name, char *colons, bool is_marked)
{
    *colons = '\0';
    bool is_descriptor = name[0] == 'L' && strchr(name, '/') && g_ascii_islower(name[1]);
    return recognize_parts(name + is_descriptor, colons + strlen(":::"), is_marked);
}

static bool is_type(const char *text)
{
    static const char *const primitives[] = {"void", "boolean", "byte",  "char",   "short",
                                             "int",  "long",    "float", "double", NULL};
    g_autofree char *element = g_strndup(text, strcspn(text, "["));
    bool is_class = strchr(element, '.') || g_ascii_isupper(*element);
    return g_strv_contains(primitives, element) || (is_class && is_identifier(element, "_$."));
}

/*
 * Leaves out the types of async-profiler's `Cart.add(I)V` and of `void Cart.add(int)` in HotSpot's
 * own perf map. Folding may have cut off the parentheses. Returns NULL for other text around a
 * name.
 */
static char *without_types(const char *name)
{
    const char *opening = strchrnul(name, '(');
    const char *closing = strchr(opening, ')');
    const char *space = memchr(name, ' ', opening - name);
    g_autofree char *result_type = space ? g_strndup(name, space - name) : NULL;
    if (result_type && !is_type(result_type))
        return NULL;
    if (*opening &&
        (!closing || (space ? closing[1] : !closing[1] || !strchr(TYPE_CODES, closing[1]))))
        return NULL;
    /* `GET Cart.add` is no method. */
    if (space && !*opening && g_ascii_isupper(*name))
        return NULL;
    const char *start = space ? space + 1 : name;
    return g_strndup(start, opening - start);
}

char *java_names_recognize(const char *name, bool is_marked)
{
    g_autofree char *text = strlen(name) <= MAX_NAME_LENGTH ? without_types(name) : NULL;
    char *colons = text ? strstr(text, ":::") : NULL;
    if (colons)
        return recognize_from_perf_map(text, colons, is_marked);
    char *dot = text ? strrchr(text, '.') : NULL;
    if (!dot)
        return NULL;
    *dot = '\0';
    return recognize_parts(text, dot + 1, is_marked);
}

bool java_names_is_capitalized(const char *class_name)
{
    const char *dot = strrchr(class_name, '.');
    const char *simple_name = dot ? dot + 1 : class_name;
    return g_ascii_isupper(*simple_name) || strchr(simple_name, '$');
}

/* Such a "package" is a class, and the rest of the name its method. */
static bool has_capitalized_package(const char *name)
{
    for (const char *dot; (dot = strchr(name, '.')); name = dot + 1) {
        if (g_ascii_isupper(*name) || memchr(name, '$', dot - name))
            return true;
    }
    return false;
}

/* The class is spelled as it would be in the name of one of its methods. */
char *java_names_recognize_class(const char *name)
{
    const char *brackets = strchrnul(name, '[');
    if (strlen(name) > MAX_CLASS_LENGTH || strpbrk(name, " :") ||
        (*brackets && (brackets[strspn(brackets, "[]")] || !is_type(name))))
        return NULL;
    g_autofree char *given = g_strdup_printf("%.*s" ANY_METHOD, (int)(brackets - name), name);
    g_autofree char *method = java_names_recognize(given, true);
    g_autofree char *stable = method ? stable_java_name(method) : NULL;
    char *class_name = stable ?: method;
    if (!class_name || !g_str_has_suffix(class_name, ANY_METHOD))
        return NULL;
    class_name[strlen(class_name) - strlen(ANY_METHOD)] = '\0';
    return has_capitalized_package(class_name) ? NULL : g_strconcat(class_name, brackets, NULL);
}
