#include "format/otlp/otlp.pb-c.h"
#include "format/wire/format.h"

#include <criterion/criterion.h>

#define OUT_OF_WINDOW(time)                                                                        \
    "push series with index 0 and id 1 failed: invalid_argument: profile with labels '{a=b}' is "  \
    "outside of ingestion window (profile timestamp: " time " +0000 UTC, the ingestion window "    \
    "starts at 2027-01-15 07:00:00.5 +0000 UTC and ends at 2027-01-15 08:10:00.5 +0000 UTC)"
#define CONNECT_ERROR(code, message) "{\"code\":\"" code "\",\"message\":\"" message "\"}"
#define INVALID(message) CONNECT_ERROR("invalid_argument", message)
#define OF_SERIES "failed to make a GRPC request: "

#define PROTO "application/proto"
#define PROTOBUF "application/x-protobuf"
#define JSON "application/json"
#define TEXT "text/plain; charset=utf-8"

/* `expected_why` is NULL where it does not matter. */
static void expect_reply(const char *format, WireReply reply, Answer expected,
                         const char *expected_why)
{
    g_autofree char *why = NULL;
    cr_expect_eq(wire_format_find(format)->judge(&reply, &why), expected, "%s, %u, %s: %s", format,
                 reply.status, reply.content_type, why);
    cr_assert_eq(why == NULL, expected == ANSWER_ACCEPTED);
    if (expected_why)
        cr_expect_str_eq(why, expected_why);
    g_bytes_unref(reply.body);
}

static void expect(const char *format, unsigned status, const char *type, const char *body,
                   Answer expected)
{
    expect_reply(format, (WireReply){status, type, g_bytes_new(body, strlen(body))}, expected,
                 NULL);
}

static void expect_of_both(unsigned status, const char *type, const char *body, Answer expected)
{
    expect("pyroscope", status, type, body, expected);
    expect("otlp", status, type, body, expected);
}

static void expect_statuses(const unsigned *statuses, Answer expected)
{
    for (; *statuses; statuses++)
        expect_of_both(*statuses, NULL, "", expected);
}

Test(wire_answers, a_status_alone_settles_nothing)
{
    expect_statuses((unsigned[]){408, 409, 499, 500, 502, 503, 504, 507, 522, 0}, ANSWER_RETRY);
    expect_statuses((unsigned[]){413, 429, 0}, ANSWER_SOME_LIMIT);
    expect_statuses((unsigned[]){200, 202, 204, 301, 308, 400, 401, 403, 404, 407, 415, 422, 0},
                    ANSWER_MISCONFIGURED);
}

Test(wire_answers, only_the_protocols_success_delivers)
{
    expect("pyroscope", 200, PROTO, "", ANSWER_ACCEPTED);
    expect("pyroscope", 200, PROTO, "\x08\x01", ANSWER_ACCEPTED); /* a field of a later release */
    expect("otlp", 200, "Application/X-Protobuf; a=b", "", ANSWER_ACCEPTED);
    expect("pyroscope", 200, PROTOBUF, "", ANSWER_MISCONFIGURED);
    expect("otlp", 200, PROTO, "", ANSWER_MISCONFIGURED);
    expect("pyroscope", 202, PROTO, "", ANSWER_MISCONFIGURED);
    expect("otlp", 202, PROTOBUF, "", ANSWER_MISCONFIGURED);
    expect("pyroscope", 200, PROTO, "OK", ANSWER_MISCONFIGURED);
    expect("otlp", 200, PROTOBUF, "OK", ANSWER_MISCONFIGURED);
    expect_of_both(200, JSON, "{}", ANSWER_MISCONFIGURED);
    expect_of_both(200, TEXT, "", ANSWER_MISCONFIGURED);
}

Test(wire_answers, only_the_protocols_error_rejects)
{
    expect("pyroscope", 400, JSON "; charset=utf-8", INVALID("odd"), ANSWER_REJECTED);
    expect("otlp", 400, PROTOBUF, "\x08\x03\x12\x03odd", ANSWER_REJECTED);
    expect("otlp", 500, PROTOBUF, "\x08\x0d\x12\x03odd", ANSWER_REJECTED);
    expect("otlp", 503, PROTOBUF, "\x08\x0e\x12\x03odd", ANSWER_RETRY);
    expect("otlp", 401, PROTOBUF, "\x08\x10\x12\x03odd", ANSWER_MISCONFIGURED);
    expect("otlp", 400, JSON, INVALID("odd"), ANSWER_MISCONFIGURED);
    expect("pyroscope", 400, JSON, CONNECT_ERROR("failed_precondition", ""), ANSWER_MISCONFIGURED);
    expect("pyroscope", 409, JSON, CONNECT_ERROR("aborted", ""), ANSWER_RETRY);
    expect("pyroscope", 500, JSON, CONNECT_ERROR("unknown", ""), ANSWER_RETRY);
    expect_of_both(400, TEXT, INVALID("odd"), ANSWER_MISCONFIGURED);
    expect_of_both(400, JSON, CONNECT_ERROR("BadRequest", "no key"), ANSWER_MISCONFIGURED);
    expect_of_both(400, JSON, "{\"code\":400,\"message\":\"no key\"}", ANSWER_MISCONFIGURED);
    expect_of_both(400, PROTOBUF, "Bad Request", ANSWER_MISCONFIGURED);
    expect_of_both(400, TEXT, "Client sent an HTTP request to an HTTPS server.\n",
                   ANSWER_MISCONFIGURED);
    expect_of_both(400, TEXT, OUT_OF_WINDOW("2027-01-15 06:59:59"), ANSWER_MISCONFIGURED);
}

Test(wire_answers, pyroscopes_plain_text_to_otlp_is_known_by_its_words)
{
    expect("otlp", 400, TEXT, OF_SERIES "invalid labels\n", ANSWER_REJECTED);
    expect("otlp", 413, TEXT, "profile payload size exceeds limit of 1 MB\n", ANSWER_REJECTED);
    expect("otlp", 500, TEXT, "rpc error: code = InvalidArgument desc = a\n", ANSWER_REJECTED);
    expect("otlp", 500, TEXT, OF_SERIES "unavailable\n", ANSWER_RETRY);
    expect("otlp", 400, TEXT, "Failed to parse protobuf request\n", ANSWER_MISCONFIGURED);
}

static void expect_limit(const char *message, Answer expected)
{
    g_autofree char *json = g_strdup_printf(CONNECT_ERROR("resource_exhausted", "%s"), message);
    g_autofree char *text = g_strconcat(
        OF_SERIES "push series with index 0 and id 1 failed: resource_exhausted: ", message, NULL);
    expect("pyroscope", 429, JSON, json, expected);
    expect("otlp", 429, TEXT, text, expected);
    expect("otlp", 500, TEXT, text, expected);
}

Test(wire_answers, a_limit_of_a_series_is_told_from_one_of_the_tenant)
{
    expect_limit("Maximum active series limit exceeded (5/5), reduce", ANSWER_SERIES_LIMIT);
    expect_limit("limit of 1 GiB/day reached for usage group a, next reset at",
                 ANSWER_SERIES_LIMIT);
    expect_limit("limit of 1 GiB/day reached, next reset at", ANSWER_RETRY);
    expect_limit("push rate limit (4.0 MiB) exceeded while adding 1 KiB", ANSWER_RETRY);
    expect_limit("a new kind", ANSWER_SOME_LIMIT);
}

static void expect_age(const char *message, Answer expected)
{
    g_autofree char *json = g_strdup_printf(INVALID("%s"), message);
    g_autofree char *text = g_strconcat(OF_SERIES, message, NULL);
    expect("pyroscope", 400, JSON, json, expected);
    expect("otlp", 400, TEXT, text, expected);
}

Test(wire_answers, too_old_is_told_from_too_new)
{
    expect_age(OUT_OF_WINDOW("2027-01-15 06:59:59"), ANSWER_TOO_OLD);
    expect_age(OUT_OF_WINDOW("2027-01-15 07:00:00"), ANSWER_TOO_OLD);
    expect_age(OUT_OF_WINDOW("1999-12-31 23:59:59.25"), ANSWER_TOO_OLD);
    expect_age(OUT_OF_WINDOW("2027-01-15 08:10:01"), ANSWER_REJECTED);
    expect_age("}' is outside of ingestion window (profile timestamp: 2027-01-15 09:00:00 "
               "+0000 UTC, the ingestion window ends at 2027-01-15 08:10:00 +0000 UTC)",
               ANSWER_REJECTED);
}

static WireReply partial_success(int64_t rejected, char *message)
{
    Otlp__PartialSuccess partial = OTLP__PARTIAL_SUCCESS__INIT;
    partial.rejected_profiles = rejected;
    partial.message = message;
    Otlp__Response response = OTLP__RESPONSE__INIT;
    response.partial_success = &partial;
    uint8_t *bytes = g_malloc(otlp__response__get_packed_size(&response));
    size_t size = otlp__response__pack(&response, bytes);
    return (WireReply){200, PROTOBUF, g_bytes_new_take(bytes, size)};
}

Test(wire_answers, a_partial_success_is_a_rejection_and_a_warning_is_none)
{
    expect_reply("otlp", partial_success(1, "too large"), ANSWER_REJECTED, "too large");
    for (size_t length = 0; length < 200; length++) {
        g_autofree char *warning = g_strnfill(length, '<');
        expect_reply("otlp", partial_success(0, warning), ANSWER_ACCEPTED, NULL);
    }
}

#define REPLY(status, type, literal)                                                               \
    (WireReply)                                                                                    \
    {                                                                                              \
        status, type, g_bytes_new(literal, sizeof(literal) - 1)                                    \
    }

Test(wire_answers, the_cause_is_the_backends_message)
{
    expect_reply("pyroscope", REPLY(400, JSON, INVALID("a \\\"b\\\"")), ANSWER_REJECTED, "a \"b\"");
    expect_reply("otlp", REPLY(400, PROTOBUF, "\x08\x03\x12\x03odd"), ANSWER_REJECTED, "odd");
    expect_reply("otlp", REPLY(401, TEXT, "no org id\n"), ANSWER_MISCONFIGURED, "no org id");
    expect_reply("otlp", REPLY(503, NULL, "a\xff\0b"), ANSWER_RETRY, "a\uFFFD");
    expect_reply("otlp", REPLY(502, NULL, "<html>\n<head>\n<title>502 Bad Gateway</title>"),
                 ANSWER_RETRY, "a web page: 502 Bad Gateway");
    expect_reply("otlp", REPLY(200, NULL, "\xef\xbb\xbf\r\n<html><title>"), ANSWER_MISCONFIGURED,
                 "a web page");
    expect_reply("otlp", REPLY(200, "text/plain", "OK"), ANSWER_MISCONFIGURED,
                 "not this format's answer, with Content-Type text/plain: OK");
}
