#include "cli/quantities.h"

#include <glib.h>
#include <math.h>
#include <string.h>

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
