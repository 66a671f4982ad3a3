/* Doctor's results, as text and as JSON. */
#pragma once

#include "system/host/finding.h"

#include <stdio.h>

typedef struct {
    const char *id;
    Finding *finding;
} CheckResult;

void doctor_print_text(const CheckResult *results, size_t count, FILE *out);
void doctor_print_json(const CheckResult *results, size_t count, FILE *out);
