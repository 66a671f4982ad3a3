#include "format/wire/labels.h"

#include "base/container_id.h"
#include "profile/replicas.h"

/* Pyroscope's defaults. Of its 30 labels, ours and those that it adds take up to 14. */
#define MAX_NAME_BYTES 1024
#define MAX_VALUE_BYTES 2048
#define MAX_USER_LABELS 16

typedef enum {
    SERVICE,
    NODE,
    POD_NODE,
    NAMESPACE, /* --label cannot set those from here on */
    POD,
    POD_UID,
    POD_CONTAINER,
    CONTAINER,
    CONTAINER_ID,
    THREAD_STATE,
    OWN_COUNT,
} OwnLabel;

static const char *const OWN_NAMES[OWN_COUNT][SPELLING_COUNT] = {
    [SERVICE] = {"service_name", "service.name"},
    [NODE] = {"node", "host.name"},
    [POD_NODE] = {NULL, "k8s.node.name"},
    [NAMESPACE] = {"namespace", "k8s.namespace.name"},
    [POD] = {"pod", "k8s.pod.name"},
    [POD_UID] = {NULL, "k8s.pod.uid"},
    [POD_CONTAINER] = {"container", "k8s.container.name"},
    [CONTAINER] = {"container", "container.name"},
    [CONTAINER_ID] = {NULL, "container.id"},
    [THREAD_STATE] = {"thread_state", "thread.state"},
};

/* Each is a name, or NAME=VALUE. Backends may turn the dots in a name into underscores. */
static bool have_same_name(const char *a, const char *b)
{
    size_t length = strcspn(a, "=");
    if (length != strcspn(b, "="))
        return false;
    for (size_t i = 0; i < length; i++) {
        if (a[i] != b[i] && !(strchr("._", a[i]) && strchr("._", b[i])))
            return false;
    }
    return true;
}

/* OWN_COUNT if it is none of ours. */
static OwnLabel own_label_named(const char *label)
{
    for (OwnLabel own = 0; own < OWN_COUNT; own++) {
        for (LabelSpelling spelling = 0; spelling < SPELLING_COUNT; spelling++) {
            if (OWN_NAMES[own][spelling] && have_same_name(OWN_NAMES[own][spelling], label))
                return own == POD_NODE ? NODE : own;
        }
    }
    return OWN_COUNT;
}

static const char *value_of(const char *label)
{
    return strchr(label, '=') + 1;
}

static bool check_name(const char *name, GError **error)
{
    if (!g_regex_match_simple("^(?!_[_.])[A-Za-z_][A-Za-z0-9_.]*\\z", name, G_REGEX_RAW, 0))
        return fail(error,
                    "a name has letters, digits, _ and ., and starts with no digit, . or __");
    if (strlen(name) > MAX_NAME_BYTES)
        return fail(error, "the name is longer than %d bytes", MAX_NAME_BYTES);
    OwnLabel own = own_label_named(name);
    if (own >= NAMESPACE && own != OWN_COUNT)
        return fail(error, "the agent sets this label itself, for each container");
    return true;
}

static bool check_value(const char *value, GError **error)
{
    if (!*value)
        return fail(error, "the value is empty");
    if (strlen(value) > MAX_VALUE_BYTES)
        return fail(error, "the value is longer than %d bytes", MAX_VALUE_BYTES);
    if (!g_utf8_validate(value, -1, NULL) || g_regex_match_simple("\\p{Cc}", value, 0, 0))
        return fail(error, "the value has a control character, or is not UTF-8");
    return true;
}

static bool check_label(const char *const *labels, size_t index, const char *name, GError **error)
{
    if (!strchr(labels[index], '='))
        return fail(error, "a label is written KEY=VALUE, such as cluster=prod");
    if (!check_name(name, error) || !check_value(value_of(labels[index]), error))
        return false;
    OwnLabel own = own_label_named(name);
    for (size_t i = 0; i < index; i++) {
        if (own == OWN_COUNT ? have_same_name(labels[i], name) : own == own_label_named(labels[i]))
            return fail(error, "this label is given twice");
    }
    return true;
}

bool wire_check_labels(const char *const *labels, GError **error)
{
    for (size_t i = 0; labels && labels[i]; i++) {
        if (i == MAX_USER_LABELS)
            return fail(error, "--label can be given at most %d times", MAX_USER_LABELS);
        g_autofree char *name = g_strndup(labels[i], strcspn(labels[i], "="));
        if (!check_label(labels, i, name, error)) {
            g_autofree char *shown = g_strescape(name, NULL);
            g_prefix_error(error, "--label '%.64s': ", shown);
            return false;
        }
    }
    return true;
}

static const char *user_value(const WindowOrigin *origin, OwnLabel own)
{
    for (const char *const *label = origin->labels; label && *label; label++) {
        if (own_label_named(*label) == own)
            return value_of(*label);
    }
    return NULL;
}

static void label_clear(void *data)
{
    Label *label = data;
    g_free(label->name);
    g_free(label->value);
}

static void add_label(GArray *labels, const char *name, const char *value)
{
    if (!name || !value || !*value)
        return;
    Label label = {g_strndup(name, strcspn(name, "=")), wire_text(value, MAX_VALUE_BYTES)};
    g_array_append_val(labels, label);
}

GArray *labels_of(const ProfileIdentity *identity, const char *state, const WindowOrigin *origin,
                  LabelSpelling spelling)
{
    const char *node = user_value(origin, NODE) ?: origin->node;
    g_autofree char *service = service_name_of(identity, node);
    g_autofree char *short_id = g_strndup(identity->container_id, SHORT_ID_LENGTH);
    bool in_pod = identity->pod || identity->pod_uid;
    const char *values[OWN_COUNT] = {
        [SERVICE] = user_value(origin, SERVICE) ?: service,
        [NODE] = node,
        [POD_NODE] = in_pod ? node : NULL,
        [NAMESPACE] = identity->namespace,
        [POD] = identity->pod,
        [POD_UID] = identity->pod_uid,
        [CONTAINER_ID] = identity->container_id,
        [THREAD_STATE] = state,
    };
    values[in_pod ? POD_CONTAINER : CONTAINER] = identity->container ?: short_id;

    GArray *labels = g_array_new(false, false, sizeof(Label));
    g_array_set_clear_func(labels, label_clear);
    for (OwnLabel own = 0; own < OWN_COUNT; own++)
        add_label(labels, OWN_NAMES[own][spelling], values[own]);
    for (const char *const *label = origin->labels; label && *label; label++) {
        if (own_label_named(*label) == OWN_COUNT)
            add_label(labels, *label, value_of(*label));
    }
    return labels;
}

/* Values are valid UTF-8, so none can hold the separator. */
char *labels_key(const GArray *labels)
{
    GString *key = g_string_new(NULL);
    for (guint i = 0; i < labels->len; i++) {
        const Label *label = &g_array_index(labels, Label, i);
        g_string_append_printf(key, "%s=%s\xff", label->name, label->value);
    }
    return g_string_free(key, false);
}
