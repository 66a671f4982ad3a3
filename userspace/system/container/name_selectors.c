#include "system/container/name_selectors.h"

#include "base/edit_distance.h"

#include <fnmatch.h>
#include <string.h>

/* With fewer, a name such as `db` would often be the start of some id. */
#define MIN_ID_DIGITS 4
#define MAX_SUGGESTIONS 3
#define MAX_COMPARED_BYTES 256

/* An unknown name matches nothing. A backslash is itself, as in a unit's `by\x2duuid`. */
static bool glob_matches(const char *glob, const char *name)
{
    /* fnmatch() takes ? for one byte on a host without the locale C.UTF-8. */
    if (name && !g_str_is_ascii(name) && !strchr(glob, '[') && g_utf8_validate(name, -1, NULL))
        return g_pattern_match_simple(glob, name);
    return name && fnmatch(glob, name, FNM_NOESCAPE) == 0;
}

/* kubectl prints an id as RUNTIME://ID. */
static const char *without_runtime(const char *value)
{
    const char *mark = strstr(value, "://");
    return mark ? mark + strlen("://") : value;
}

static bool starts_id(const char *value, const Container *container)
{
    const char *prefix = without_runtime(value);
    return strlen(prefix) >= MIN_ID_DIGITS && container->id &&
           g_str_has_prefix(container->id, prefix);
}

/* A shorter value may be a name, such as `db01`: name_selectors_complete_ids() decides that. */
static bool matches_id(const char *value, const Container *container)
{
    return strlen(value) >= SHORT_ID_LENGTH && starts_id(value, container);
}

static gboolean has_name(const void *container, const void *name)
{
    return g_strcmp0(((const Container *)container)->own_name, name) == 0;
}

GStrv name_selectors_complete_ids(char *const *typed, GPtrArray *containers)
{
    g_autoptr(GStrvBuilder) values = g_strv_builder_new();
    for (char *const *value = typed; *value; value++) {
        bool is_name = g_ptr_array_find_with_equal_func(containers, *value, has_name, NULL);
        bool is_id = false;
        for (guint i = 0; i < containers->len && !is_name; i++) {
            const Container *container = containers->pdata[i];
            if (starts_id(*value, container)) {
                g_strv_builder_add(values, container->id);
                is_id = true;
            }
        }
        if (!is_id)
            g_strv_builder_add(values, *value);
    }
    return g_strv_builder_end(values);
}

static bool is_too_short_for_id(const char *value)
{
    const char *prefix = without_runtime(value);
    size_t length = strlen(prefix);
    return length && length < MIN_ID_DIGITS && strspn(prefix, "0123456789abcdef") == length;
}

/* A container without a name shows its id, but a glob matches it only if any name would match. */
static bool matches_unnamed(const char *value, const Container *container)
{
    bool has_pod_part = container->pod && strchr(value, '/');
    g_autofree char *known = has_pod_part
                                 ? g_strconcat(container->namespace, "/", container->pod, "/", NULL)
                                 : g_strdup("");
    return g_str_equal(value, container->name) ||
           (g_str_has_suffix(value, "*") && glob_matches(value, known));
}

static bool matches_container(const char *value, const Container *container)
{
    if (matches_id(value, container))
        return true;
    if (!container->own_name)
        return container->id && matches_unnamed(value, container);
    if (value[0] == '/') /* as `docker inspect` prints a name */
        return glob_matches(value + 1, container->pod ? NULL : container->own_name);
    return glob_matches(value, strchr(value, '/') ? container->name : container->own_name);
}

static bool matches_pod(const char *value, const Container *container)
{
    const char *slash = strchr(value, '/');
    if (slash) {
        g_autofree char *namespace = g_strndup(value, slash - value);
        if (!glob_matches(namespace, container->namespace))
            return false;
        value = slash + 1;
    }
    g_autofree char *uid = g_strdelimit(g_strdup(value), "_", '-');
    return g_strcmp0(uid, container->pod_uid) == 0 || glob_matches(value, container->pod);
}

static bool matches_namespace(const char *value, const Container *container)
{
    return glob_matches(value, container->namespace);
}

static bool matches_profile(const char *value, const Container *container)
{
    return glob_matches(value, container->name);
}

typedef bool Matcher(const char *value, const Container *container);

static bool matches_any(Matcher *matches, char *const *values, const Container *container)
{
    for (; values && *values; values++) {
        if (matches(*values, container))
            return true;
    }
    return false;
}

static bool passes(Matcher *matches, char *const *values, const Container *container)
{
    return !values || !*values || matches_any(matches, values, container);
}

bool name_selectors_include(const NameSelectors *selectors, const Container *container)
{
    return passes(matches_container, selectors->containers, container) &&
           passes(matches_pod, selectors->pods, container) &&
           passes(matches_namespace, selectors->namespaces, container);
}

bool name_selectors_exclude(const NameSelectors *selectors, const Container *container)
{
    return matches_any(matches_profile, selectors->excludes, container);
}

/* Each of these gives a value that would select the container, or NULL. */
static char *container_of(const Container *container)
{
    return container_is_real(container) && !container->is_sandbox ? g_strdup(container->name)
                                                                  : NULL;
}

static char *pod_of(const Container *container)
{
    return container->pod ? g_strjoin("/", container->namespace, container->pod, NULL)
                          : g_strdup(container->pod_uid);
}

static char *namespace_of(const Container *container)
{
    return g_strdup(container->namespace);
}

typedef struct {
    const char *option;
    Matcher *matches;
    char *(*value_of)(const Container *container);
    const char *if_none;
} Kind;

static const Kind container_kind = {"--container", matches_container, container_of,
                                    "there are no containers"};
static const Kind pod_kind = {"--pod", matches_pod, pod_of, "there are no pods"};
static const Kind namespace_kind = {"--namespace", matches_namespace, namespace_of,
                                    "there are no pods with a known namespace"};

/* Lower is nearer: a prefix, a substring, then by the edits that would make it a prefix. */
static size_t distance(const char *typed, const char *name)
{
    if (g_str_has_prefix(name, typed))
        return 0;
    if (strstr(name, typed))
        return 1;
    g_autofree char *start = g_strndup(name, strlen(typed));
    return 1 + MIN(edit_distance(typed, name), edit_distance(typed, start));
}

/* The least distance to the name from any of its parts on: users leave out the namespace. */
static size_t distance_to_parts(const char *typed, const char *name)
{
    size_t least = distance(typed, name);
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        size_t from_here = distance(typed, slash + 1);
        least = MIN(least, from_here);
    }
    return least;
}

static int compare_by_distance(const void *a, const void *b, void *distances)
{
    size_t to_a = GPOINTER_TO_SIZE(g_hash_table_lookup(distances, a));
    size_t to_b = GPOINTER_TO_SIZE(g_hash_table_lookup(distances, b));
    return to_a == to_b ? strcmp(a, b) : to_a < to_b ? -1 : 1;
}

static void append_nearest(GString *line, const Kind *kind, const char *value,
                           const GPtrArray *containers)
{
    g_auto(GStrv) literals = g_strsplit(value, "*", 0);
    g_autofree char *joined = g_strjoinv("", literals);
    g_autofree char *typed = g_ascii_strdown(joined, (gssize)strnlen(joined, MAX_COMPARED_BYTES));
    g_autoptr(GHashTable) distances = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < containers->len; i++) {
        char *name = kind->value_of(containers->pdata[i]);
        if (!name)
            continue;
        g_autofree char *lower = g_ascii_strdown(name, -1);
        g_hash_table_insert(distances, name, GSIZE_TO_POINTER(distance_to_parts(typed, lower)));
    }
    g_autoptr(GList) names =
        g_list_sort_with_data(g_hash_table_get_keys(distances), compare_by_distance, distances);
    if (!names)
        g_string_append_printf(line, ": %s", kind->if_none);
    int count = 0;
    for (const GList *name = names; name && count < MAX_SUGGESTIONS; name = name->next)
        g_string_append_printf(line, "%s%s", count++ ? ", " : "; nearest: ", (char *)name->data);
}

static bool matches_some(Matcher *matches, const char *value, const GPtrArray *containers)
{
    for (guint i = 0; i < containers->len; i++) {
        if (matches(value, containers->pdata[i]))
            return true;
    }
    return false;
}

static void explain_kind(const Kind *kind, char *const *values, const GPtrArray *containers,
                         GPtrArray *messages)
{
    for (; values && *values; values++) {
        const char *value = *values;
        if (matches_some(kind->matches, value, containers))
            continue;
        GString *line = g_string_new(NULL);
        g_string_printf(line, "%s %s matches nothing", kind->option, value);
        append_nearest(line, kind, value, containers);
        g_autofree char *starred = g_strconcat(value, "*", NULL);
        if (*value && matches_some(kind->matches, starred, containers))
            g_string_append_printf(line, "; try %s '%s'", kind->option, starred);
        if (kind == &container_kind && is_too_short_for_id(value))
            g_string_append_printf(line, "; an id needs at least %d digits", MIN_ID_DIGITS);
        g_ptr_array_add(messages, g_string_free(line, false));
    }
}

/* Why nothing is left although each value matches something, or NULL if something is. */
static const char *explain_combination(const NameSelectors *selectors, const GPtrArray *containers)
{
    bool is_any_included = false;
    for (guint i = 0; i < containers->len; i++) {
        if (!name_selectors_include(selectors, containers->pdata[i]))
            continue;
        if (!name_selectors_exclude(selectors, containers->pdata[i]))
            return NULL;
        is_any_included = true;
    }
    return is_any_included ? "--exclude drops all that is selected"
                           : "each selector matches something, but no container matches them all";
}

void name_selectors_explain_misses(const NameSelectors *selectors, const GPtrArray *containers,
                                   GPtrArray *messages)
{
    guint before = messages->len;
    explain_kind(&container_kind, selectors->containers, containers, messages);
    explain_kind(&pod_kind, selectors->pods, containers, messages);
    explain_kind(&namespace_kind, selectors->namespaces, containers, messages);
    if (messages->len > before || !containers->len)
        return;
    const char *reason = explain_combination(selectors, containers);
    if (reason)
        g_ptr_array_add(messages, g_strdup(reason));
}
