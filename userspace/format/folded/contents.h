/* What the numbers of a folded file measure. The format has no place to say so. */
#pragma once

#include "format/folded/reader.h"
#include "format/folded/text.h"

typedef struct {
    Measure measure;
    unsigned frequency_hz; /* of the CPU, if the numbers are its time; else 0 */
    uint64_t divisor;      /* turns a number of the file into the measure's unit */
    bool has_marked_classes;
} FoldedContents;

/* Fails, and names the option that would tell, if the event or the unit is in doubt. */
bool folded_contents_find(const FoldedText *text, const char *path, StatedMeasure stated,
                          FoldedContents *contents, GError **error);

/* Whether the line's last word is a class or a state, and not a function. If so, it is `frame`. */
bool folded_contents_ending(const FoldedContents *contents, const FoldedText *text, StackId line,
                            Recording *recording, FrameId *frame);
