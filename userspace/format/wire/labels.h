/* The labels of a series. Each new set of values is a new series for a backend to keep. */
#pragma once

#include "format/wire/format.h"

typedef enum {
    SPELLING_PYROSCOPE,
    SPELLING_OTEL,
    SPELLING_COUNT,
} LabelSpelling;

typedef struct {
    char *name, *value;
} Label;

/* A new array of Label, which frees them. wire_check_labels() has passed the origin's labels. */
GArray *labels_of(const ProfileIdentity *identity, const char *state, const WindowOrigin *origin,
                  LabelSpelling spelling);

/* New text that is equal for equal labels, and only for them. */
char *labels_key(const GArray *labels);
