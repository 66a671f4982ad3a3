/*
 * A series is the events of one type with the same thread, stack, and class or state. Millions of
 * events make only thousands of series, so each is worked out once, and an event costs one look-up.
 */
#pragma once

#include "format/jfr/reading.h"
#include "format/jfr/stacks.h"

/* An event type that gives samples. */
typedef struct {
    Event event;
    JfrFieldName thread;
    JfrFieldName ending; /* a class or a state; FIELD_OTHER if it has neither */
} SampleType;

typedef struct {
    Profile *profile; /* NULL if its events are left out */
    StackId stack;
    LabelsId labels;
    bool lacks_times;
    uint32_t last_sample; /* its place in the profile */
    uint64_t last_time_ns;
} Series;

typedef struct {
    Reading *reading;
    Chunk *chunk;
    StackReader stack_reader;
    GArray *series, *stacks;
    KeyMap series_indexes[TYPE_COUNT];
    KeyMap stack_indexes;  /* by key and profile */
    KeyMap profiles_known; /* a set of those whose figures this chunk has added to */
} SeriesTable;

void series_table_init(SeriesTable *table, Reading *reading, Chunk *chunk);
void series_table_clear(SeriesTable *table);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SeriesTable, series_table_clear)

/* It lasts until the next call. NULL on failure. */
Series *series_of(SeriesTable *table, const SampleType *type, const Record *event, GError **error);
