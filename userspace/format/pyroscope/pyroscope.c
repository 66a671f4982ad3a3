/* Pyroscope's push protocol: a request is a list of pprof files, each with its labels. */
#include "format/pprof/format.h"
#include "format/pyroscope/pyroscope.pb-c.c" // NOLINT(bugprone-suspicious-include)
#include "format/wire/answers.h"
#include "format/wire/parts.h"

#include <jansson.h>

#define CONTENT_TYPE "application/proto"

static char *uuid_text(const uint8_t id[PART_ID_BYTES])
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < PART_ID_BYTES; i++)
        g_string_append_printf(text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", id[i]);
    return g_string_free(text, false);
}

static void add_label(GPtrArray *labels, const char *name, const char *value)
{
    Pyroscope__Label label = PYROSCOPE__LABEL__INIT;
    label.name = (char *)name;
    label.value = (char *)value;
    g_ptr_array_add(labels, g_memdup2(&label, sizeof label));
}

static GPtrArray *list_labels(const Part *part)
{
    GPtrArray *labels = g_ptr_array_new_with_free_func(g_free);
    Event event = part->content.profile->measure.event;
    add_label(labels, "__name__", PPROF_TYPES[event].pyroscope_name);
    /* Or Pyroscope would take allocations for totals since the start, as Go's are, and subtract. */
    if (event == EVENT_ALLOC)
        add_label(labels, "__delta__", "false");
    for (guint i = 0; i < part->labels->len; i++) {
        const Label *label = &g_array_index(part->labels, Label, i);
        add_label(labels, label->name, label->value);
    }
    return labels;
}

static GBytes *pack(const Part *part)
{
    g_autoptr(GBytes) pprof = pprof_encode_plain(&part->content);
    Pyroscope__Profile profile = PYROSCOPE__PROFILE__INIT;
    profile.pprof.data = (uint8_t *)g_bytes_get_data(pprof, &profile.pprof.len);
    g_autofree char *id = uuid_text(part->id);
    profile.id = id;

    g_autoptr(GPtrArray) labels = list_labels(part);
    Pyroscope__Series series = PYROSCOPE__SERIES__INIT;
    series.labels = (Pyroscope__Label **)labels->pdata;
    series.n_labels = labels->len;
    series.profiles = (Pyroscope__Profile *[]){&profile};
    series.n_profiles = 1;

    Pyroscope__Request request = PYROSCOPE__REQUEST__INIT;
    request.series = (Pyroscope__Series *[]){&series};
    request.n_series = 1;
    uint8_t *bytes = g_malloc(pyroscope__request__get_packed_size(&request));
    return g_bytes_new_take(bytes, pyroscope__request__pack(&request, bytes));
}

static GPtrArray *encode(Recording *window, const WindowOrigin *origin)
{
    return parts_encode(window, origin, SPELLING_PYROSCOPE, pack);
}

static bool is_success(const WireReply *reply)
{
    g_autoptr(ProtobufCMessage) response =
        answer_unpack(reply, CONTENT_TYPE, &pyroscope__response__descriptor);
    return reply->status == 200 && response;
}

/* Whether Connect's code says that the request itself is at fault. Each has its one status. */
static bool is_rejection(unsigned status, const char *code)
{
    if (status == 400)
        return g_str_equal(code, "invalid_argument") || g_str_equal(code, "out_of_range");
    return status == 409 && g_str_equal(code, "already_exists");
}

/* Connect gives an error as JSON. A proxy in between gives what it likes. */
static Answer judge(const WireReply *reply, char **why)
{
    if (is_success(reply))
        return ANSWER_ACCEPTED;
    g_autofree char *body = answer_as_text(reply->body);
    json_auto_t *error = json_loads(body, 0, NULL);
    const char *code = json_string_value(json_object_get(error, "code"));
    const char *text = json_string_value(json_object_get(error, "message")) ?: body;
    bool is_final =
        code && answer_has_type(reply, "application/json") && is_rejection(reply->status, code);
    *why = answer_explain(reply, text);
    return is_final ? answer_of_rejection(text) : answer_of_failure(reply->status, text);
}

const WireFormat PYROSCOPE_FORMAT = {
    .name = "pyroscope",
    .path = "/push.v1.PusherService/Push",
    .headers =
        (const char *const[]){"Content-Type: " CONTENT_TYPE, "Connect-Protocol-Version: 1", NULL},
    .encode = encode,
    .judge = judge,
};
