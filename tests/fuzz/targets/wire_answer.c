/* A backend's answer: a byte that chooses its status and type, then its body. */

#include "format/wire/format.h"
#include "tests/fuzz/fuzz.h"

static const unsigned STATUSES[] = {200, 400, 429, 500};
static const char *const TYPES[] = {"application/x-protobuf", "application/proto",
                                    "application/json", NULL};

static void judge(const char *format, const WireReply *reply)
{
    unsigned status = reply->status;
    g_autofree char *why = NULL;
    Answer answer = wire_format_find(format)->judge(reply, &why);
    g_assert(answer == ANSWER_ACCEPTED ? !why && status == 200 : g_utf8_validate(why, -1, NULL));
    g_assert(answer != ANSWER_TOO_OLD || status == 400);
    if (why && *why)
        fuzz_reached_depth();
}

static void run(const uint8_t *data, size_t size)
{
    if (size == 0)
        return;
    g_autoptr(GBytes) body = g_bytes_new(data + 1, size - 1);
    WireReply reply = {STATUSES[data[0] % 4], TYPES[data[0] / 4 % 4], body};
    judge("pyroscope", &reply);
    judge("otlp", &reply);
}

static void write_seeds(void)
{
    FUZZ_SEED_TEXT("\x00\x0a\x07\x08\x02\x12\x03odd");
    FUZZ_SEED_TEXT("\x00<html><title>Log in</title>");
    FUZZ_SEED_TEXT("\x01\x08\x03\x12\x03odd");
    FUZZ_SEED_TEXT("\x09{\"code\":\"invalid_argument\",\"message\":\"'{}' is outside of ingestion "
                   "window (profile timestamp: "
                   "2027-01-15 06:00:00 +0000 UTC, the ingestion window starts at 2027-01-15 "
                   "07:00:00 +0000 UTC)\"}");
    FUZZ_SEED_TEXT("\x0f"
                   "failed to make a GRPC request");
}

FUZZ_TARGET(wire_answer, .ci_runs = 20000)
