#include "report/page.h"

#include "base/embed.h"
#include "report/packed_samples.h"

EMBED_FILE(viewer_index_markup, "userspace/report/viewer/index.html");
EMBED_FILE(viewer_index_style, BUILD_DIR "/viewer/index.css");
EMBED_FILE(viewer_index_script, BUILD_DIR "/viewer/index.js");
EMBED_FILE(viewer_graph_markup, "userspace/report/viewer/graph_page.html");
EMBED_FILE(viewer_profile_style, BUILD_DIR "/viewer/profile.css");
EMBED_FILE(viewer_profile_script, BUILD_DIR "/viewer/profile.js");
EMBED_FILE(viewer_diff_style, BUILD_DIR "/viewer/diff.css");
EMBED_FILE(viewer_diff_script, BUILD_DIR "/viewer/diff.js");

static char *sha256_in_base64(const char *text)
{
    guint8 digest[32];
    gsize length = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    g_checksum_get_digest(checksum, digest, &length);
    return g_base64_encode(digest, length);
}

/*
 * Names reach a page only as data, and its script sets them as text. Should that ever slip, the
 * policy still lets no other script run and no request leave.
 */
static void write_head(FILE *out, const char *style, const char *script)
{
    g_autofree char *script_hash = sha256_in_base64(script);
    fprintf(out,
            "<!doctype html>\n"
            "<html lang=\"en\">\n"
            "<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "script-src 'sha256-%s'; style-src 'unsafe-inline'; img-src data:\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<link rel=\"icon\" href=\"data:,\">\n"
            "<title>jprof-bpf</title>\n"
            "<style>\n%s</style>\n",
            script_hash, style);
}

static void write_summary(FILE *out, const char *id, const char *summary)
{
    fprintf(out, "<script id=\"%s\" type=\"application/json\">%s</script>\n", id, summary);
}

/* Each event is packed by itself, so that a page unpacks only the one that it shows. */
static void write_samples(FILE *out, const PageSubject *sides, size_t side_count,
                          const PageOptions *options)
{
    EventSet events = 0;
    for (size_t i = 0; i < sides->profile_count; i++)
        events |= EVENT_BIT(sides->profiles[i]->measure.event);
    for (Event event = 0; event < EVENT_COUNT; event++) {
        if (!(events & EVENT_BIT(event)))
            continue;
        g_autofree char *packed = packed_samples_encode(sides, side_count, event, options);
        fprintf(out, "<script id=\"samples-%s\" type=\"text/plain\">%s</script>\n",
                EVENTS[event].name, packed);
    }
}

static void write_script(FILE *out, const char *script)
{
    fprintf(out, "<script type=\"module\">%s</script>\n", script);
}

void page_write_index(FILE *out, const char *summary)
{
    write_head(out, viewer_index_style, viewer_index_script);
    fputs(viewer_index_markup, out);
    write_summary(out, "summary", summary);
    write_script(out, viewer_index_script);
}

void page_write_profile(FILE *out, const PageSubject *subject, const PageOptions *options)
{
    write_head(out, viewer_profile_style, viewer_profile_script);
    fputs(viewer_graph_markup, out);
    write_summary(out, "summary", subject->summary);
    write_samples(out, subject, 1, options);
    write_script(out, viewer_profile_script);
}

void page_write_diff(FILE *out, const PageSubject *before, const PageSubject *after,
                     const char *comparison)
{
    const PageSubject sides[] = {*before, *after};
    write_head(out, viewer_diff_style, viewer_diff_script);
    fputs(viewer_graph_markup, out);
    write_summary(out, "summary-before", before->summary);
    write_summary(out, "summary", after->summary);
    write_summary(out, "comparison", comparison);
    write_samples(out, sides, G_N_ELEMENTS(sides), &(PageOptions){0});
    write_script(out, viewer_diff_script);
}
