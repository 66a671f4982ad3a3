#include "runtime/hotspot/positions.h"

#include "runtime/native/instruction.h"

#define MAX_POLLS 8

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

typedef struct {
    uint32_t offsets[MAX_POLLS];
    size_t count;
} Polls;

#define NO_GOAL UINT32_MAX

/* A leaf call, as for System.nanoTime(), has no position and runs no Java code. */
typedef enum {
    STOP_AT_LEAF_CALLS,
    PASS_LEAF_CALLS,
} LeafCalls;

static bool goes_on(Flow flow, const GArray *positions, uint32_t next, LeafCalls leaf_calls)
{
    if (flow == FLOW_CALLS)
        return leaf_calls == PASS_LEAF_CALLS && !positions_exactly_at(positions, next);
    return flow == FLOW_BRANCHES || flow == FLOW_GOES_ON;
}

/*
 * Follows each path from `from` up to `goal`, a call, a return or a poll, and lists those polls.
 * Returns whether one reached `goal`.
 */
static bool explore(const CodeWindow *code, const GArray *positions, uint32_t from, uint32_t goal,
                    LeafCalls leaf_calls, Polls *polls)
{
    g_autofree bool *visited = g_new0(bool, code->size);
    g_autoptr(GArray) branches = g_array_new(false, false, sizeof(uint32_t));
    g_array_append_val(branches, from);
    for (guint i = 0; i < branches->len; i++) {
        uint32_t offset = g_array_index(branches, uint32_t, i);
        for (uint32_t at = 0; (at = offset - code->start) < code->size && !visited[at];) {
            visited[at] = true;
            if (offset == goal)
                break;
            Instruction instruction = instruction_decode_flow(code->bytes + at, code->size - at);
            if (instruction.may_poll && positions_exactly_at(positions, offset)) {
                if (polls->count < MAX_POLLS)
                    polls->offsets[polls->count++] = offset;
                break;
            }
            offset += instruction.length;
            uint32_t target = offset + instruction.distance;
            if (instruction.flow == FLOW_BRANCHES || instruction.flow == FLOW_JUMPS)
                g_array_append_val(branches, target);
            if (!goes_on(instruction.flow, positions, offset, leaf_calls))
                break;
        }
    }
    return goal - code->start < code->size && visited[goal - code->start];
}

GArray *loops_in(const CodeWindow *code, const GArray *positions)
{
    GArray *scopes = g_array_new(false, false, sizeof(uint32_t));
    for (guint i = 0; i < positions->len; i++) {
        Position position = g_array_index(positions, Position, i);
        uint32_t at = position.offset - code->start;
        if (at < code->size && instruction_may_poll(code->bytes + at, code->size - at))
            g_array_append_vals(scopes, &(uint32_t){position.scope}, 1);
    }
    return scopes;
}

static bool may_hold(const Polls *polls, uint32_t poll)
{
    for (size_t i = 0; i < polls->count; i++) {
        if (polls->offsets[i] == poll)
            return true;
    }
    return polls->count == MAX_POLLS;
}

static uint32_t after(const CodeWindow *code, uint32_t offset)
{
    uint32_t at = offset - code->start;
    return offset + instruction_decode_flow(code->bytes + at, code->size - at).length;
}

/*
 * If the loop makes leaf calls, only code that runs in each of its turns counts as its own. Other
 * code may belong to an outer loop without a poll, and its call would get the wrong caller.
 */
static bool is_in_loop(const CodeWindow *code, const GArray *positions, uint32_t offset,
                       uint32_t poll, LeafCalls leaf_calls)
{
    Polls bypassing = {0};
    return explore(code, positions, after(code, poll), offset, leaf_calls, &bypassing) &&
           (leaf_calls == STOP_AT_LEAF_CALLS || !may_hold(&bypassing, poll));
}

static void add_loops(const CodeWindow *code, const GArray *positions, uint32_t offset,
                      LeafCalls leaf_calls, GArray *scopes)
{
    Polls ahead = {0};
    explore(code, positions, offset, NO_GOAL, leaf_calls, &ahead);
    for (size_t i = 0; i < ahead.count; i++) {
        uint32_t scope = positions_exactly_at(positions, ahead.offsets[i]);
        if (is_in_loop(code, positions, offset, ahead.offsets[i], leaf_calls))
            g_array_append_val(scopes, scope);
    }
}

GArray *loops_around(const CodeWindow *code, const GArray *positions, uint32_t offset)
{
    GArray *scopes = g_array_new(false, false, sizeof(uint32_t));
    add_loops(code, positions, offset, STOP_AT_LEAF_CALLS, scopes);
    if (scopes->len == 0)
        add_loops(code, positions, offset, PASS_LEAF_CALLS, scopes);
    return scopes;
}

bool loops_hold_unpolled(const CodeWindow *code, const GArray *positions, uint32_t offset)
{
    Polls polls = {0};
    return offset - code->start < code->size &&
           explore(code, positions, after(code, offset), offset, STOP_AT_LEAF_CALLS, &polls);
}
