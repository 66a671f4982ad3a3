#include "runtime/perf_map/dialect.h"

#include <glib.h>
#include <string.h>

/*
 * In "JS:*main app.js:3:14" a mark gives the tier: ~ is the interpreter, ^ Sparkplug, + Maglev and
 * * TurboFan. Lines without a tag are builtins, regular expressions and the like.
 */
static Code parse_v8(char *name)
{
    static const char *const tags[] = {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};
    for (size_t i = 0; i < G_N_ELEMENTS(tags); i++) {
        if (!g_str_has_prefix(name, tags[i]))
            continue;
        const char *mark = name + strlen(tags[i]);
        const char *rest = mark + strspn(mark, "~^+*'");
        Tier tier = *mark == '~' ? TIER_INTERPRETED : rest > mark ? TIER_COMPILED : TIER_UNKNOWN;
        return (Code){rest + (*rest == ' '), tier, strspn(mark, "^*") > 0};
    }
    return (Code){.name = name, .tier = TIER_STUB};
}

/* "py::Cart.add:/app/shop.py" is named "Cart.add /app/shop.py". Extensions can add other lines. */
static Code parse_cpython(char *name)
{
    char *colon = g_str_has_prefix(name, "py::") ? strchr(name + strlen("py::"), ':') : NULL;
    if (!colon)
        return (Code){0};
    *colon = ' ';
    return (Code){.name = name + strlen("py::")};
}

const Dialect DIALECTS[] = {
    {
        .name = "V8",
        .exported = NODE_EXPORT,
        /* --perf-basic-prof-only-functions lists no builtins, and hides the reuse of addresses. */
        .first_name = "Builtin:",
        .advice = "its stacks end at JavaScript code: start Node.js with --perf-basic-prof "
                  "--interpreted-frames-native-stack, and let it write to /tmp",
        .language = LANGUAGE_JAVASCRIPT,
        .generator = GENERATOR_V8,
        .reuses_addresses = true,
        .parse = parse_v8,
    },
    {
        .name = "CPython",
        .exported = CPYTHON_EXPORT,
        .first_name = "py::",
        .advice = "its stacks lack the Python functions: start Python with -X perf or "
                  "PYTHONPERFSUPPORT=1, and let it write to /tmp",
        .language = LANGUAGE_PYTHON,
        .generator = GENERATOR_CPYTHON,
        .parse = parse_cpython,
    },
    {0},
};
