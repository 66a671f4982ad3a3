/* The HTML pages. Each is one file that holds its style, its script and its data. */
#pragma once

#include "profile/recording.h"

#include <stdio.h>

/* What a profile's page shows, or one side of a differential page. */
typedef struct {
    const char *title;   /* shown as text */
    const char *summary; /* from summary_format(), of these profiles */
    /* Of one recording. Those of one event are merged. */
    const Profile *const *profiles;
    size_t profile_count;
} PageSubject;

typedef struct {
    bool profile_rows; /* each stack stands on a row that names its profile */
    /* How the page opens. It always holds both, and has a switch for each. */
    bool threads;
    bool lines;
} PageOptions;

/* A failed write shows in ferror(out). `summary` is from summary_format(), of all profiles. */
void page_write_index(FILE *out, const char *summary);
void page_write_profile(FILE *out, const PageSubject *subject, const PageOptions *options);
/*
 * The sides have one event, and may be of different recordings. Stacks are compared by name.
 * `comparison` is from change_json_format().
 */
void page_write_diff(FILE *out, const PageSubject *before, const PageSubject *after,
                     const char *comparison);
