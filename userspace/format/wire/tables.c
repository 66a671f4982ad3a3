#include "format/wire/tables.h"

#include "base/hash.h"

#define SAMPLE_BYTES 32   /* its values, tags and lengths */
#define REFERENCE_BYTES 2 /* to a location: a request has room for fewer than 2^14 of them */

Tables tables_new(void)
{
    return (Tables){
        .strings = numbering_new(text_hash, g_str_equal),
        .functions = numbering_new(NULL, NULL),
        .locations = numbering_new(NULL, NULL),
    };
}

void tables_clear(Tables *tables)
{
    numbering_clear(&tables->strings);
    numbering_clear(&tables->functions);
    numbering_clear(&tables->locations);
}

uint32_t tables_string(Tables *tables, const char *text)
{
    if (!text)
        return 0;
    uint32_t number = numbering_find(&tables->strings, text);
    if (number != 0)
        return number;
    tables->bytes += strlen(text);
    return numbering_add(&tables->strings, text);
}

static uint32_t add_location(Tables *tables, const WireLocation *location)
{
    if (!numbering_find(&tables->functions, location->function)) {
        numbering_add(&tables->functions, location->function);
        tables_string(tables, location->function->name);
        tables_string(tables, location->function->source_file);
    }
    tables->bytes += WIRE_LOCATION_BYTES;
    return numbering_add(&tables->locations, location);
}

size_t tables_add_stack(Tables *tables, const WireStacks *stacks, StackId stack,
                        uint32_t locations[WIRE_MAX_DEPTH])
{
    size_t depth = 0;
    for (const WireLocation *location; (location = wire_stacks_pop(stacks, &stack)); depth++) {
        locations[depth] =
            numbering_find(&tables->locations, location) ?: add_location(tables, location);
        tables->bytes += REFERENCE_BYTES;
    }
    tables->bytes += SAMPLE_BYTES;
    return depth;
}

char **tables_list_strings(const Tables *tables, size_t *count)
{
    *count = numbering_count(&tables->strings) + 1;
    char **strings = g_new(char *, *count);
    strings[0] = "";
    for (size_t i = 1; i < *count; i++)
        strings[i] = (char *)numbering_key(&tables->strings, i);
    return strings;
}
