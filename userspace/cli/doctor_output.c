#include "cli/doctor_output.h"

#include "base/terminal_text.h"

#include <jansson.h>

#define DOCTOR_FORMAT 1
#define STATUS_WIDTH 11
#define ID_WIDTH 17

typedef struct {
    const char *text, *json;
} Words;

static const Words STATUSES[CHECK_STATUS_COUNT] = {
    [CHECK_OK] = {"ok", "ok"},
    [CHECK_WARNING] = {"warning", "warning"},
    [CHECK_FAILED] = {"failed", "failed"},
    [CHECK_NOT_TRIED] = {"not tried", "not_tried"},
};

static const Words PLACES[FIX_PLACE_COUNT] = {
    [FIX_SHELL] = {"shell:", "shell"},
    [FIX_OPTION] = {"option:", "option"},
    [FIX_DOCKER] = {"docker run:", "docker"},
    [FIX_POD_SPEC] = {"pod spec:", "pod_spec"},
    [FIX_CONTAINER_SPEC] = {"container spec:", "container_spec"},
    [FIX_BOOT] = {"boot option:", "boot"},
};

static char *describe(const Finding *finding)
{
    if (finding->status == CHECK_NOT_TRIED)
        return g_strconcat("waits on ", finding->message, NULL);
    return g_utf8_make_valid(finding->message, -1);
}

static size_t count_status(const CheckResult *results, size_t count, CheckStatus status)
{
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        found += results[i].finding->status == status;
    return found;
}

static void print_line(const char *first, const char *second, const char *text, FILE *out)
{
    g_autofree char *clean = terminal_text_clean(text);
    fprintf(out, "%-*s%-*s%s\n", STATUS_WIDTH, first, ID_WIDTH, second, clean);
}

void doctor_print_text(const CheckResult *results, size_t count, FILE *out)
{
    for (size_t i = 0; i < count; i++) {
        const Finding *finding = results[i].finding;
        g_autofree char *message = describe(finding);
        print_line(STATUSES[finding->status].text, results[i].id, message, out);
        for (int place = 0; place < FIX_PLACE_COUNT; place++) {
            if (finding->fixes[place])
                print_line("  fix", PLACES[place].text, finding->fixes[place], out);
        }
    }
    if (count_status(results, count, CHECK_FAILED))
        return;
    if (count_status(results, count, CHECK_WARNING))
        fputs("\nA recording works here, but lacks what the warnings name.\n", out);
    else
        fputs("\nA recording works here.\n", out);
}

static json_t *describe_result(const CheckResult *result)
{
    const Finding *finding = result->finding;
    json_t *fixes = json_object();
    for (int place = 0; place < FIX_PLACE_COUNT; place++) {
        g_autofree char *fix =
            finding->fixes[place] ? g_utf8_make_valid(finding->fixes[place], -1) : NULL;
        if (fix)
            json_object_set_new(fixes, PLACES[place].json, json_string(fix));
    }
    g_autofree char *message = describe(finding);
    return json_pack("{s:s, s:s, s:s, s:s?, s:o}", "id", result->id, "status",
                     STATUSES[finding->status].json, "message", message, "waits_on",
                     finding->status == CHECK_NOT_TRIED ? finding->message : NULL, "fixes", fixes);
}

void doctor_print_json(const CheckResult *results, size_t count, FILE *out)
{
    json_t *checks = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(checks, describe_result(&results[i]));
    json_auto_t *json =
        json_pack("{s:i, s:b, s:o}", "format", DOCTOR_FORMAT, "can_record",
                  count_status(results, count, CHECK_FAILED) == 0, "checks", checks);
    json_dumpf(json, out, JSON_INDENT(2) | JSON_ENSURE_ASCII);
    fputc('\n', out);
}
