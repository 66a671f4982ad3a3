#include "cli/quantities.h"

#include "base/clock.h"

#include <math.h>

#define HOUR_SECONDS INT64_C(3600)
#define DAY_SECONDS (24 * HOUR_SECONDS)
#define FRACTION_DIGITS 9

/* g_date_time_new_from_iso8601() insists on seconds, and guesses where a zone's clock changes. */
#define ISO_8601                                                                                   \
    "^(?<year>\\d{4})-?(?<month>\\d\\d)-?(?<day>\\d\\d)"                                           \
    "((T|\\s+)(?<hour>\\d\\d|\\d(?=:))"                                                            \
    "(:?(?<minute>\\d\\d)(:?(?<second>\\d\\d)([.,](?<fraction>\\d+))?)?)?"                         \
    "\\s*(?<offset>[+-]([01]\\d|2[0-3])(:?[0-5]\\d)?)?)?"                                          \
    "\\s*(?(<offset>)|(?<utc>Z|UTC)?)$"

/* Returns what follows the number, or NULL. strtod() alone would take signs, exponents and hex. */
static const char *parse_decimal(const char *text, double *number)
{
    char *rest = NULL;
    *number = g_ascii_strtod(text, &rest);
    return rest == text + strspn(text, "0123456789.") && *number > 0 ? rest : NULL;
}

bool quantity_parse_count(const char *text, double *count)
{
    guint64 number = 0;
    bool is_valid = g_ascii_string_to_unsigned(text, 10, 1, G_MAXINT, &number, NULL);
    *count = (double)number;
    return is_valid;
}

bool quantity_parse_seconds(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 24 * 3600}};
    const char *unit = parse_decimal(text, seconds);
    for (size_t i = 0; unit && i < G_N_ELEMENTS(units); i++) {
        if (g_str_equal(unit, units[i].name)) {
            *seconds *= units[i].seconds;
            return true;
        }
    }
    return false;
}

bool quantity_parse_time_with_unit(const char *text, double *seconds)
{
    return quantity_parse_seconds(text, seconds) && g_ascii_isalpha(text[strlen(text) - 1]);
}

bool quantity_parse_bytes(const char *text, double *bytes)
{
    static const char prefixes[] = "KMGT";
    static const char *const endings[] = {"", "b", "i", "ib", NULL};
    const char *unit = parse_decimal(text, bytes);
    if (!unit)
        return false;
    const char *prefix = *unit ? strchr(prefixes, g_ascii_toupper(*unit)) : NULL;
    if (prefix)
        *bytes = ldexp(*bytes, 10 * (int)(prefix - prefixes + 1));
    g_autofree char *ending = g_ascii_strdown(unit + (prefix != NULL), -1);
    return g_strv_contains(endings, ending) && (prefix || *ending != 'i');
}

bool quantity_parse_percent(const char *text, double *percent)
{
    const char *rest = parse_decimal(text, percent);
    return rest && (!*rest || g_str_equal(rest, "%"));
}

static bool has_part(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return text && *text;
}

static int number_in(const GMatchInfo *match, const char *name)
{
    g_autofree char *text = g_match_info_fetch_named(match, name);
    return (int)g_ascii_strtoll(text ?: "", NULL, 10);
}

static int64_t nanoseconds_in(const GMatchInfo *match)
{
    g_autofree char *digits = g_match_info_fetch_named(match, "fraction");
    char padded[FRACTION_DIGITS + 1];
    g_snprintf(padded, sizeof padded, "%.9s000000000", digits ?: "");
    return g_ascii_strtoll(padded, NULL, 10);
}

static int32_t offset_at(GTimeZone *zone, int64_t unix_seconds)
{
    return g_time_zone_get_offset(
        zone, g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, unix_seconds));
}

static char *format_offset(int32_t seconds)
{
    return g_strdup_printf("%c%02d:%02d", seconds < 0 ? '-' : '+', ABS(seconds) / 3600,
                           ABS(seconds) / 60 % 60);
}

/* Turns what the zone's clocks showed into Unix time. A day has a start even without a midnight. */
static bool subtract_offset(GTimeZone *zone, bool is_whole_day, int64_t *seconds, GError **error)
{
    int32_t before = offset_at(zone, *seconds - DAY_SECONDS);
    int32_t after = offset_at(zone, *seconds + DAY_SECONDS);
    bool fits_before = offset_at(zone, *seconds - before) == before;
    bool fits_after = offset_at(zone, *seconds - after) == after;
    if (before == after || fits_before != fits_after || is_whole_day) {
        *seconds -= fits_before || !fits_after ? before : after;
        return true;
    }
    g_autofree char *first = format_offset(before);
    g_autofree char *second = format_offset(after);
    if (fits_before)
        return fail(error,
                    "came twice here, as the clocks went back: add %s for the first time, "
                    "or %s for the second",
                    first, second);
    return fail(error, "never came here, as the clocks went forward over it: add %s or %s", first,
                second);
}

static GTimeZone *zone_in(const GMatchInfo *match, GDateTime *now)
{
    g_autofree char *offset = g_match_info_fetch_named(match, "offset");
    if (offset && *offset)
        return g_time_zone_new_identifier(offset);
    return has_part(match, "utc") ? g_time_zone_new_utc()
                                  : g_time_zone_ref(g_date_time_get_timezone(now));
}

static bool read_date(const GMatchInfo *match, GDateTime *now, int64_t *unix_ns, GError **error)
{
    g_autoptr(GDateTime) shown = g_date_time_new_utc(
        number_in(match, "year"), number_in(match, "month"), number_in(match, "day"),
        number_in(match, "hour"), number_in(match, "minute"), number_in(match, "second"));
    if (!shown)
        return fail(error, "names a day or a time of day that does not exist");
    g_autoptr(GTimeZone) zone = zone_in(match, now);
    int64_t seconds = g_date_time_to_unix(shown);
    if (!subtract_offset(zone, !has_part(match, "hour"), &seconds, error))
        return false;
    *unix_ns = CLAMP(seconds, 0, MAX_UNIX_SECONDS) * (int64_t)SECOND_NS + nanoseconds_in(match);
    return true;
}

static bool read_time(const char *text, GDateTime *now, int64_t *unix_ns, GError **error)
{
    int64_t now_ns = g_date_time_to_unix(now) * (int64_t)SECOND_NS +
                     g_date_time_get_microsecond(now) * INT64_C(1000);
    double ago = 0;
    /* A bare number could be a year, an hour or a Unix time. */
    if (g_ascii_strcasecmp(text, "now") == 0 || quantity_parse_time_with_unit(text, &ago)) {
        *unix_ns = ago * SECOND_NS < (double)now_ns ? now_ns - llround(ago * SECOND_NS) : 0;
        return true;
    }
    g_autoptr(GRegex) regex = g_regex_new(ISO_8601, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (g_regex_match(regex, text, 0, &match))
        return read_date(match, now, unix_ns, error);
    return fail(error, "is no time: give one such as 15m, 2d, now, 2026-03-09, 2026-03-09T14:00 "
                       "or 2026-03-09T14:00:30+01:00");
}

static bool parse_time(const char *option, const char *text, GDateTime *now, int64_t *unix_ns,
                       GError **error)
{
    g_autofree char *bare = g_strstrip(g_strdup(text));
    if (read_time(bare, now, unix_ns, error))
        return true;
    g_prefix_error(error, "%s \"%s\" ", option, text);
    return false;
}

bool query_range_parse(const char *since, const char *until, GDateTime *now, TimeRange *range,
                       GError **error)
{
    if (!parse_time("--until", until ?: "now", now, &range->until_ns, error))
        return false;
    range->since_ns = range->until_ns - HOUR_SECONDS * (int64_t)SECOND_NS;
    if (since && !parse_time("--since", since, now, &range->since_ns, error))
        return false;
    return range->since_ns < range->until_ns ||
           fail(error, "--since must be earlier than --until, but \"%s\" is not before \"%s\"",
                since, until ?: "now");
}
