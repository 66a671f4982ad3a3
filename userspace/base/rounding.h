/* Turns values into a coarser unit without losing any of their sum. */
#pragma once

#include <stdint.h>

/* What is left over from one value goes to the next. */
typedef struct {
    uint64_t divisor;
    uint64_t remainder;
} Rounding;

static inline Rounding rounding_by(uint64_t divisor)
{
    return (Rounding){divisor, divisor / 2};
}

static inline uint64_t rounding_divide(Rounding *rounding, uint64_t value)
{
    value += rounding->remainder;
    rounding->remainder = value % rounding->divisor;
    return value / rounding->divisor;
}

static inline uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}
