/* Keeps frames in replaced code out of stacks. replacements.h tells how they are found. */
#include "capture/process.h"

typedef enum {
    DOUBT_NONE,
    DOUBT_CALLER, /* the frame was left by a rule of other code */
    DOUBT_NAME,   /* its own code is no longer mapped */
    DOUBT_UNDECIDED,
} Doubt;

typedef struct {
    Process *process;
    RecentReplacements since_tables; /* that the frames at hand were walked with */
    RecentReplacements since_sample;
    bool may_wait;
} Check;

static Doubt doubt_at(const Check *check, uint64_t address)
{
    const Replacement *walked = replacements_find(check->since_tables, address);
    const Replacement *sampled = replacements_find(check->since_sample, address);
    if (!walked && !sampled)
        return DOUBT_NONE;
    if (process_request_code(check->process, address) == CODE_LOADING && check->may_wait)
        return DOUBT_UNDECIDED;
    CodeIdentity now = mapping_code(mappings_find(check->process->space.mappings, address));
    if (sampled && !code_is_same(sampled->code, now))
        return DOUBT_NAME;
    return walked && !code_is_same(walked->code, now) ? DOUBT_CALLER : DOUBT_NONE;
}

/* Returns false if they are not all known, as for tables from before an exec. */
static bool find_replacements(Check *check, const struct sample_record *record)
{
    const Replacements *all = &check->process->replacements;
    bool had_old_tables =
        record->user_frame_count && record->generation != check->process->space.generation;
    return replacements_since_time(all, record->time_ns, &check->since_sample) &&
           (!had_old_tables ||
            replacements_since_generation(all, record->generation, &check->since_tables));
}

static bool end_by(Doubt doubt, UserStack *stack, uint32_t index)
{
    if (doubt == DOUBT_CALLER || doubt == DOUBT_NAME) {
        if (index < stack->count && raw_frame_is_native(&stack->frames[index]))
            stack->end_address = stack->frames[index].address;
        stack->count = index + (doubt == DOUBT_CALLER);
        stack->end = WALK_CODE_REPLACED;
    }
    return doubt != DOUBT_UNDECIDED;
}

bool cut_at_replaced_code(Process *process, const struct sample_record *record, UserStack *stack,
                          bool may_wait)
{
    Check check = {.process = process, .may_wait = may_wait};
    if (!find_replacements(&check, record))
        return end_by(DOUBT_NAME, stack, 0);
    if (!check.since_tables.count && !check.since_sample.count)
        return true;

    for (uint32_t i = 0; i < stack->count; i++) {
        if (i == record->user_frame_count) /* the host found the rest, by the present tables */
            check.since_tables.count = 0;
        const struct raw_frame *frame = &stack->frames[i];
        Doubt doubt = raw_frame_is_native(frame) ? doubt_at(&check, frame->address) : DOUBT_NONE;
        if (doubt != DOUBT_NONE)
            return end_by(doubt, stack, i);
    }
    check.since_tables.count = 0;
    return stack->end != WALK_PENDING ||
           end_by(doubt_at(&check, stack->end_address), stack, stack->count);
}
