#include "format/wire/answers.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DIGITS "0123456789"
#define TIME_LENGTH strlen("2027-01-15T08:00:00")

char *answer_as_text(GBytes *body)
{
    return g_strndup(g_bytes_get_data(body, NULL) ?: "", g_bytes_get_size(body));
}

bool answer_has_type(const WireReply *reply, const char *media_type)
{
    const char *given = reply->content_type ?: "";
    size_t length = strcspn(given, "; \t");
    return length == strlen(media_type) && g_ascii_strncasecmp(given, media_type, length) == 0;
}

ProtobufCMessage *answer_unpack(const WireReply *reply, const char *media_type,
                                const ProtobufCMessageDescriptor *message_type)
{
    if (!answer_has_type(reply, media_type))
        return NULL;
    return protobuf_c_message_unpack(message_type, NULL, g_bytes_get_size(reply->body),
                                     g_bytes_get_data(reply->body, NULL));
}

void answer_free_unpacked(ProtobufCMessage *message)
{
    protobuf_c_message_free_unpacked(message, NULL);
}

/* Pyroscope uses the same words for a time that is too far ahead. Its times sort as text. */
static bool is_too_old(const char *text)
{
    const char *time = strstr(text, "}' is outside of ingestion window (profile timestamp: ");
    const char *oldest = time ? strstr(time, ", the ingestion window starts at ") : NULL;
    oldest = oldest ? strpbrk(oldest, DIGITS) : NULL;
    return oldest && strncmp(time + strcspn(time, DIGITS), oldest, TIME_LENGTH) <= 0;
}

Answer answer_of_rejection(const char *text)
{
    return is_too_old(text) ? ANSWER_TOO_OLD : ANSWER_REJECTED;
}

/* Pyroscope has one status for all its limits, and tells them apart only in words. */
static Answer answer_of_limit(const char *text)
{
    if (strstr(text, "active series limit exceeded") || strstr(text, " reached for usage group "))
        return ANSWER_SERIES_LIMIT;
    bool is_of_tenant = strstr(text, "push rate limit (") || strstr(text, " reached, next reset ");
    return is_of_tenant ? ANSWER_RETRY : ANSWER_SOME_LIMIT;
}

Answer answer_of_failure(unsigned status, const char *text)
{
    if (status == 429)
        return answer_of_limit(text);
    if (status == 413)
        return ANSWER_SOME_LIMIT;
    /* Connect's `aborted` is 409, and its `canceled` 499. */
    bool will_pass = status == 408 || status == 409 || status >= 499;
    return will_pass ? ANSWER_RETRY : ANSWER_MISCONFIGURED;
}

static bool is_web_page(const char *text)
{
    const char *start = text + strspn(text, BYTE_ORDER_MARK " \t\r\n");
    return start[0] == '<' && g_ascii_isgraph(start[1]);
}

/* Its markup would say nothing in a log. */
static char *describe_web_page(const char *page)
{
    const char *title = strstr(page, "<title>");
    title = title ? title + strlen("<title>") : "";
    int length = (int)strcspn(title, "<");
    return g_strdup_printf("a web page%s%.*s", length > 0 ? ": " : "", length, title);
}

char *answer_explain(const WireReply *reply, const char *text)
{
    g_autofree char *description = NULL;
    if (is_web_page(text))
        description = describe_web_page(text);
    else if (reply->status / 100 == 2) /* which alone would read as a success */
        description = g_strdup_printf("not this format's answer, with Content-Type %s%s%s",
                                      reply->content_type ?: "missing", *text ? ": " : "", text);
    return g_strstrip(wire_text(description ?: text, MAX_WHY_BYTES));
}
