/* Pyroscope's push protocol: a request is a list of pprof files, each with its labels. */
#include "format/pprof/format.h"
#include "format/pyroscope/pyroscope.pb-c.c" // NOLINT(bugprone-suspicious-include)
#include "format/wire/answers.h"
#include "format/wire/message.h"
#include "format/wire/parts.h"

#include <jansson.h>

#define CONTENT_TYPE "application/proto"

static void write_pprof(const void *content, FILE *out)
{
    pprof_write_plain(content, out);
}

static char *uuid_text(const uint8_t id[PART_ID_BYTES])
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < PART_ID_BYTES; i++)
        g_string_append_printf(text, i >= 4 && i <= 10 && i % 2 == 0 ? "-%02x" : "%02x", id[i]);
    return g_string_free(text, false);
}

static void add_label(Pyroscope__Series *series, const char *name, const char *value)
{
    Pyroscope__Label *label = series->labels[series->n_labels++];
    label->name = (char *)name;
    label->value = (char *)value;
}

static void fill_series(Pool *pool, Pyroscope__Series *series, const Part *part)
{
    Event event = profile_measure(part->content.profile).event;
    series->labels = pool_messages(pool, &pyroscope__label__descriptor, part->labels->len + 2);
    add_label(series, "__name__", PPROF_TYPES[event].pyroscope_name);
    /* Or Pyroscope would take allocations for totals since the start, as Go's are, and subtract. */
    if (event == EVENT_ALLOC)
        add_label(series, "__delta__", "false");
    for (guint i = 0; i < part->labels->len; i++) {
        const Label *label = &g_array_index(part->labels, Label, i);
        add_label(series, label->name, label->value);
    }
    series->n_profiles = 1;
    series->profiles = pool_messages(pool, &pyroscope__profile__descriptor, 1);
    ProtobufCBinaryData *pprof = &series->profiles[0]->pprof;
    pprof->data = pool_keep(
        pool, g_bytes_unref_to_data(bytes_written_by(write_pprof, &part->content), &pprof->len));
    series->profiles[0]->id = pool_keep(pool, uuid_text(part->id));
}

static GBytes *pack(const Part *part)
{
    g_autoptr(Pool) pool = pool_new();
    Pyroscope__Request request = PYROSCOPE__REQUEST__INIT;
    request.n_series = 1;
    request.series = pool_messages(pool, &pyroscope__series__descriptor, 1);
    fill_series(pool, request.series[0], part);
    return message_pack(&request.base);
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
