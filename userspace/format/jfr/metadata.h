/* The types of one chunk, as its metadata event describes them. */
#pragma once

#include "base/error.h"
#include "format/jfr/cursor.h"
#include "format/jfr/format.h"
#include "format/jfr/key_map.h"

#define SMALL_IDS 512

typedef struct JfrType JfrType;

typedef struct {
    JfrFieldName name;
    uint64_t type_id;
    const JfrType *type;
    bool is_key; /* of a constant of that type */
    bool is_array;
    bool is_number; /* one, which may be a key */
} JfrField;

struct JfrType {
    uint64_t id;
    JfrTypeName name;
    JfrField *fields;
    size_t field_count;
    const JfrField *named[FIELD_COUNT]; /* NULL for those that it lacks */
    bool has_only_numbers;
};

typedef struct {
    GPtrArray *types;
    KeyMap indexes; /* by id */
    const JfrType *by_small_id[SMALL_IDS];
    const JfrType *named[TYPE_COUNT];
} Metadata;

/* `event` is past the event's type. Clear the metadata even after a failure. */
bool metadata_read(Metadata *metadata, Cursor event, GError **error);
void metadata_clear(Metadata *metadata);

/* NULL if there is none. */
const JfrType *metadata_type(const Metadata *metadata, uint64_t id);

/* The same for an event's id. Most are small, and need no search. */
static inline const JfrType *metadata_event_type(const Metadata *metadata, uint64_t id)
{
    return id < SMALL_IDS ? metadata->by_small_id[id] : metadata_type(metadata, id);
}
