#include "runtime/hotspot/positions.h"

#include <stdbool.h>

static guint first_above(const GArray *positions, uint32_t offset)
{
    guint low = 0;
    for (guint high = positions->len; low < high;) {
        guint middle = (low + high) / 2;
        if (g_array_index(positions, Position, middle).offset > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static Position position_at(const GArray *positions, guint index)
{
    return index < positions->len ? g_array_index(positions, Position, index) : (Position){0};
}

uint32_t positions_exactly_at(const GArray *positions, uint32_t offset)
{
    Position last = position_at(positions, first_above(positions, offset) - 1);
    return last.offset == offset ? last.scope : 0;
}

ScopePair positions_around(const GArray *positions, uint32_t offset)
{
    guint next = first_above(positions, offset);
    return (ScopePair){position_at(positions, next - 1).scope, position_at(positions, next).scope};
}

uint32_t positions_blame(const GArray *positions, uint32_t offset)
{
    guint next = first_above(positions, offset);
    Position last = position_at(positions, next - 1);
    bool has_just_run = last.scope && last.offset == offset && !last.is_jumped_to;
    return has_just_run ? last.scope : position_at(positions, next).scope;
}
