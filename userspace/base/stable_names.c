#include "base/stable_names.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

/* What a pattern matches is taken out. `\K` keeps all that it has matched up to there. */
typedef struct {
    const char *pattern;
    const char *mark; /* if set, every name that matches has it: far cheaper to look for */
    GRegex *compiled;
} Rule;

#define PART_START "(?<![^./])"
#define PART_END "(?![^$./])"
#define BYTE_BUDDY_RANDOM "\\$[0-9A-Za-z]{8}" PART_END
#define NO_WORD "(?!\\$[A-Za-z][a-z]{7})"

/* Each goes by a generator's own mark, since a number alone may be the user's, as in Sha256. */
static Rule java_rules[] = {
    {.pattern = PART_START "jdk\\.proxy\\K\\d+(?=\\.\\$Proxy)", .mark = "$Proxy"},
    {.pattern = PART_START "\\$Proxy\\K\\d+(?=\\.)", .mark = "$Proxy"},
    {.pattern = "^jdk\\.MHProxy\\K\\d+(?=\\.)", .mark = "MHProxy"},
    {.pattern = "^(sun|jdk\\.internal)\\.reflect\\.Generated[A-Za-z]+Accessor\\K\\d+(?=\\.)",
     .mark = ".Generated"},
    /* Byte Buddy, and those who use it. Older Mockitos and Spock take a number. */
    {.pattern = "\\$(Mockito|Spock|Easy)Mock\\K(" BYTE_BUDDY_RANDOM "|\\$\\d+" PART_END ")+",
     .mark = "Mock$"},
    {.pattern = "\\$ByteBuddy\\K(" BYTE_BUDDY_RANDOM ")+", .mark = "$ByteBuddy$"},
    {.pattern =
         "\\$Hibernate(Proxy|BasicProxy|Instantiator|AccessOptimizer)\\K(" BYTE_BUDDY_RANDOM ")+",
     .mark = "$Hibernate"},
    /* Users write these three words too, so what follows them stays if it looks like a word. */
    {.pattern = "\\$auxiliary\\K(" NO_WORD BYTE_BUDDY_RANDOM ")+", .mark = "$auxiliary$"},
    {.pattern = "\\$original\\K(" NO_WORD BYTE_BUDDY_RANDOM ")+", .mark = "$original$"},
    {.pattern = "\\$accessor\\K(" NO_WORD BYTE_BUDDY_RANDOM ")+", .mark = "$accessor$"},
    /* CGLIB and its copies in Spring and Guice: a hash or a counter. */
    {.pattern = "\\$\\$([A-Za-z]+CGLIB(\\$\\$FastClass)?|[A-Za-z]+ByGuice)\\K(\\$\\$[0-9a-f]+(_\\d+"
                ")?" PART_END ")+",
     .mark = "$$"},
    /* CGLIB numbers methods in the order of reflection, which the JVM does not keep. */
    {.pattern = "\\.CGLIB\\$[^.$]+\\K(\\$\\d+)+$", .mark = ".CGLIB$"},
    /* Javassist */
    {.pattern = "_\\$\\$_(jvst\\K[0-9a-f]+_[0-9a-f]+|javassist\\K_\\d+)" PART_END, .mark = "_$$_j"},
};

#define UUID "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
/* Java's temporary files have 64 random bits, in decimal. A date with its time is shorter. */
#define RANDOM_NUMBER "\\d{15,}"
/* A hash of the content is the same in each run, even if it holds many digits in a row. */
#define PASS_HASH "[0-9a-f]{32,}(*SKIP)(*FAIL)|"
#define MIN_RANDOM_DIGITS 10 /* that any of the rules below needs in a row */

static Rule file_rules[] = {
    {.pattern = "^(jansi|jlinenative)-[0-9.]+\\K-[0-9a-f]{10,16}(?=-lib)"},
    {.pattern = "^\\.jprof-helper\\K-[0-9a-f]{16}-\\d+"},
    {.pattern = "[-_]?" UUID},
    /* Netty and Conscrypt put the number right after the architecture. */
    {.pattern = PASS_HASH "(x86_64|aarch_?64)\\K" RANDOM_NUMBER "|[-_]?" RANDOM_NUMBER},
};

static Rule any_folder = {.pattern = PASS_HASH UUID "|" RANDOM_NUMBER};
/* Below /tmp, a timestamp or a hash in a folder's name counts as random too. */
static Rule temporary_folder = {.pattern =
                                    UUID "|(?<![0-9A-Za-z])[0-9a-f]{12,}(?![0-9A-Za-z])|\\d{10,}"};

static const GRegex *regex_of(Rule *rule)
{
    if (g_once_init_enter(&rule->compiled))
        g_once_init_leave(&rule->compiled, g_regex_new(rule->pattern, G_REGEX_RAW, 0, NULL));
    return rule->compiled;
}

/* NULL if it does not match. */
static char *apply_rule(Rule *rule, const char *text, const char *replacement)
{
    if (rule->mark && !strstr(text, rule->mark))
        return NULL;
    g_autofree char *result =
        g_regex_replace_literal(regex_of(rule), text, -1, 0, replacement, 0, NULL);
    return result && !g_str_equal(result, text) ? g_steal_pointer(&result) : NULL;
}

static char *apply_rules(Rule *rules, size_t count, const char *text)
{
    char *result = NULL;
    for (size_t i = 0; i < count; i++) {
        char *shorter = apply_rule(&rules[i], result ?: text, "");
        if (shorter) {
            g_free(result);
            result = shorter;
        }
    }
    return result;
}

char *stable_java_name(const char *name)
{
    return strpbrk(name, "$0123456789") ? apply_rules(java_rules, G_N_ELEMENTS(java_rules), name)
                                        : NULL;
}

static bool may_have_random_part(const char *text)
{
    size_t run = 0;
    for (; *text && run < MIN_RANDOM_DIGITS; text++)
        run = g_ascii_isxdigit(*text) ? run + 1 : 0;
    return run == MIN_RANDOM_DIGITS;
}

/* A file whose name is nothing but its random part gets a `*` too. */
static char *stable_file_name(const char *file)
{
    g_autofree char *stable = apply_rules(file_rules, G_N_ELEMENTS(file_rules), file);
    if (!stable)
        return NULL;
    return g_strconcat(!*stable || (*stable == '.' && *file != '.') ? "*" : "", stable, NULL);
}

static char *stable_folder(const char *folder)
{
    return apply_rule(strstr(folder, "/tmp/") ? &temporary_folder : &any_folder, folder, "*");
}

char *stable_path(const char *path)
{
    if (!may_have_random_part(path))
        return NULL;
    const char *slash = strrchr(path, '/');
    const char *file = slash ? slash + 1 : path;
    g_autofree char *folder = g_strndup(path, file - path);
    g_autofree char *new_folder = stable_folder(folder);
    g_autofree char *new_file = stable_file_name(file);
    return new_folder || new_file ? g_strconcat(new_folder ?: folder, new_file ?: file, NULL)
                                  : NULL;
}

char *stable_native_name(const char *name)
{
    if (!may_have_random_part(name))
        return NULL;
    bool is_bracketed = *name == '[' && g_str_has_suffix(name, "]");
    const char *offset = g_strrstr(name, "+0x");
    const char *end = is_bracketed ? strrchr(name, ']') : offset ?: strchr(name, '\0');
    g_autofree char *path = g_strndup(name + is_bracketed, end - name - is_bracketed);
    bool is_file = *path == '/' || g_str_has_suffix(path, ".so") ||
                   g_str_has_suffix(path, ".tmp") || (offset && strchr(path, '.'));
    g_autofree char *stable = is_file ? stable_path(path) : NULL;
    return stable ? g_strconcat(is_bracketed ? "[" : "", stable, end, NULL) : NULL;
}
