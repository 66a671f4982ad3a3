/* The recordings that files come from, and their places on one timeline. */
#pragma once

#include "profile/recording.h"

typedef struct {
    RecordingFacts facts;
    char *path;            /* of its first file */
    double offset_seconds; /* set by spans_join() */
} Span;

/*
 * The facts of all of `spans`, an array of Span pointers that it sorts. Spans that overlap keep
 * their distance, and the gaps between others are closed. The rate is the highest. It and the
 * duration are 0 unless every span has one.
 */
RecordingFacts spans_join(GPtrArray *spans);

/* Each of `more`'s lost samples counts `weight` times. No sum exceeds MAX_SAMPLE_COUNT. */
void span_facts_add_losses(RecordingFacts *sum, const RecordingFacts *more, double weight);

/* 0 if none has a rate. */
unsigned spans_highest_rate(const GPtrArray *spans);

/* How many samples at `frequency_hz`, which may be 0, one of the span's stands for. */
double span_weight(const Span *span, unsigned frequency_hz);
