/* push.state, the URL of --push, and a backend's text beside a secret. */

#include "agent/push/credentials.h"
#include "agent/push/endpoint.h"
#include "agent/push/queue.h"
#include "tests/fuzz/fuzz.h"

#include <zlib.h>

/* The checksum is made here, or no mutation would get past it. */
static char *line_of(const char *json)
{
    return g_strdup_printf("%08lx%s\n", crc32_z(0, (const Bytef *)json, strlen(json)), json);
}

static bool try_progress(const char *snapshot_json, const char *step_json)
{
    g_autofree char *snapshot = line_of(snapshot_json);
    g_autofree char *step = line_of(step_json);
    g_auto(Progress) progress = progress_new();
    if (!progress_parse(snapshot, "id", &progress))
        return false;
    bool has_step = progress_apply_step(step, &progress);
    g_autoptr(GArray) stored = g_array_new(false, false, sizeof(StoredWindow));
    for (StoredWindow window = {.sequence = 3}; window.sequence < 12; window.sequence++)
        g_array_append_val(stored, window);
    g_auto(Queue) queue = queue_restore(&progress, stored, 0, 0);
    uint64_t due_ns;
    g_assert(!queue_next(&queue, 0, &due_ns) == !queue.windows->len);
    g_assert(queue.expired_count <= MAX(progress.newest, queue.newest));
    return has_step;
}

static bool try_url(const char *url)
{
    const WireFormat *format = wire_format_find("otlp");
    g_auto(Endpoint) endpoint = {0};
    g_auto(Endpoint) again = {0};
    if (!endpoint_parse(url, format, &endpoint, NULL))
        return false;
    assert_one_line(endpoint.url);
    g_assert(endpoint_parse(endpoint.origin, format, &again, NULL));
    g_assert(again.is_loopback == endpoint.is_loopback && !*again.private_texts[0]);
    return true;
}

static bool try_secret(const char *secret, const char *text)
{
    if (!secret_check(secret, "it", NULL))
        return false;
    g_autofree char *header = secret_header(secret);
    assert_one_line(header);
    g_autoptr(GPtrArray) forms = g_ptr_array_new_with_free_func(g_free);
    secret_add_forms(secret, forms);
    g_autofree char *masked = secret_mask(text, forms);
    g_assert(strchr(secret, '*') || !strstr(masked, secret));
    return true;
}

static void run(const uint8_t *data, size_t size)
{
    g_auto(GStrv) texts = fuzz_texts(data, size, 5);
    if (try_progress(texts[0], texts[4]) + try_url(texts[1]) + try_secret(texts[2], texts[3]) == 3)
        fuzz_reached_depth();
}

static void write_seeds(void)
{
    FUZZ_SEED_TEXT(
        "{\"store\":\"id\",\"newest\":9,\"last_tried\":5,\"unsent\":[[1,4,0,0],[7,7,1,2,[5,3]]]}"
        "\0https://[::1]:4318/a%20b?c=d\0ann:hush\0bad password hush"
        "\0[0,2,11,7,7,[[5,-1],[6,2]]]");
}

FUZZ_TARGET(push, .ci_runs = 10000)
