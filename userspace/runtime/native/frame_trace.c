#include "runtime/native/frame_trace.h"

#include "runtime/native/frame_rules.h"

#include <stdlib.h>

typedef struct {
    uint32_t address;
    PathState state;
} Place;

typedef struct {
    TracedCode *code;
    uint32_t number;
    GArray *reached;     /* of uint32_t: the addresses to forget if the trace fails */
    GArray *branches;    /* of Place */
    GArray *after_calls; /* of Place. They come last, since a call may never return. */
    bool contradicted;
    bool confirmed; /* by a return, or by code that was known before */
    bool has_proper_call;
    bool has_improper_call;
} Trace;

static int compare_to_stretch(const void *key, const void *item)
{
    uint32_t address = *(const uint32_t *)key;
    const CodeStretch *stretch = item;
    return (address >= stretch->end) - (address < stretch->start);
}

const CodeStretch *traced_code_stretch(const TracedCode *code, uint32_t address)
{
    if (code->stretches->len == 0)
        return NULL;
    return bsearch(&address, code->stretches->data, code->stretches->len, sizeof(CodeStretch),
                   compare_to_stretch);
}

Instruction traced_code_instruction(const TracedCode *code, uint32_t address)
{
    const CodeStretch *stretch = traced_code_stretch(code, address);
    if (!stretch)
        return (Instruction){0};
    return instruction_decode(stretch->bytes + (address - stretch->start), stretch->end - address);
}

static union unwind_row known_at(const TracedCode *code, uint32_t address)
{
    void *word = g_hash_table_lookup(code->rules, GUINT_TO_POINTER(address));
    return (union unwind_row){.word = GPOINTER_TO_SIZE(word)};
}

bool traced_code_rule(const TracedCode *code, uint32_t address, struct unwind_rule *rule)
{
    union unwind_row known = known_at(code, address);
    *rule = known.rule;
    return known.word != 0;
}

StartHint traced_code_hint(const TracedCode *code, uint32_t address)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(code->hints, GUINT_TO_POINTER(address)));
}

uint32_t traced_code_skip_padding(const TracedCode *code, uint32_t address)
{
    Instruction instruction;
    while (!traced_code_hint(code, address) &&
           (instruction = traced_code_instruction(code, address)).is_padding)
        address += instruction.length;
    return address;
}

static Place place_after(const Place *place, Instruction instruction, RuleStep after)
{
    bool is_uneventful = instruction.effect == EFFECT_NONE && instruction.flow != FLOW_CALLS;
    PathState state = {
        .rule = after.rule,
        .may_start_thread = instruction.effect == EFFECT_CALLS_KERNEL ||
                            (place->state.may_start_thread && is_uneventful),
        .frame_bytes = after.frame_bytes ?: place->state.frame_bytes,
    };
    return (Place){place->address + instruction.length, state};
}

/* The path meets a rule that is known. */
static void meet(Trace *trace, struct unwind_rule rule, struct unwind_rule known, bool confirms)
{
    if (rule.kind == RULE_NONE || known.kind == RULE_NONE)
        return;
    trace->contradicted |= !rule_agrees(rule, known);
    trace->confirmed |= confirms;
}

static void note_call(Trace *trace, struct unwind_rule rule)
{
    trace->has_proper_call |= call_form(rule) == CALL_PROPER;
    trace->has_improper_call |= call_form(rule) == CALL_IMPROPER;
}

static void record(Trace *trace, const Place *place)
{
    union unwind_row row = {.address = trace->number, .rule = place->state.rule};
    g_hash_table_insert(trace->code->rules, GUINT_TO_POINTER(place->address),
                        GSIZE_TO_POINTER(row.word));
    g_array_append_val(trace->reached, place->address);
}

/* Returns false at the path's end. */
static bool step(Trace *trace, Place *place)
{
    Instruction instruction = traced_code_instruction(trace->code, place->address);
    if (!instruction.length)
        return false;
    record(trace, place);
    RuleStep after = rule_after(place->state, instruction);
    trace->contradicted |= after.contradicts;
    trace->confirmed |= after.confirms;
    Place next = place_after(place, instruction, after);
    Place target = {next.address + instruction.distance, next.state};
    if (instruction.flow == FLOW_BRANCHES || instruction.flow == FLOW_JUMPS)
        g_array_append_val(trace->branches, target);
    if (instruction.flow == FLOW_LEAVES)
        meet(trace, next.state.rule, RULE_AT_ENTRY, true);
    if (instruction.flow == FLOW_CALLS) {
        note_call(trace, place->state.rule);
        if (!instruction.has_target ||
            !g_hash_table_contains(trace->code->dead_ends, GUINT_TO_POINTER(target.address)))
            g_array_append_val(trace->after_calls, next);
    }
    *place = next;
    return !after.ends_thread &&
           (instruction.flow == FLOW_GOES_ON || instruction.flow == FLOW_BRANCHES);
}

static void follow(Trace *trace, Place place)
{
    TracedCode *code = trace->code;
    do {
        union unwind_row known = known_at(code, place.address);
        if (known.word) {
            meet(trace, place.state.rule, known.rule, known.address != trace->number);
            return;
        }
        if (trace->reached->len && traced_code_hint(code, place.address) == HINT_CALLED) {
            if (place.state.rule.kind != RULE_ROOT)
                meet(trace, place.state.rule, RULE_AT_ENTRY, true);
            return;
        }
        trace->contradicted |= --code->steps_left < 0;
    } while (!trace->contradicted && step(trace, &place));
}

/* Whatever follows a call that never returns is known for other reasons, or else looks wrong. */
static bool call_seems_to_return(const TracedCode *code, const Place *after)
{
    uint32_t address = traced_code_skip_padding(code, after->address);
    struct unwind_rule known;
    bool is_prologue =
        rule_after((PathState){.rule = RULE_AT_ENTRY}, traced_code_instruction(code, address))
            .confirms;
    return !traced_code_hint(code, address) && !is_prologue &&
           (!traced_code_rule(code, address, &known) || same_rule(known, after->state.rule));
}

static Place pop(GArray *places)
{
    Place last = g_array_index(places, Place, places->len - 1);
    g_array_set_size(places, places->len - 1);
    return last;
}

static bool holds_up(const Trace *trace, StartHint hint)
{
    if (trace->contradicted)
        return false;
    if (hint == HINT_CALLED)
        return true;
    if (hint == HINT_SYMBOL)
        return trace->confirmed || !trace->has_improper_call;
    return !trace->has_improper_call &&
           (trace->confirmed || (hint == HINT_ADDRESS_TAKEN && trace->has_proper_call));
}

bool frame_trace(TracedCode *code, uint32_t address, struct unwind_rule rule, StartHint hint)
{
    g_autoptr(GArray) reached = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) branches = g_array_new(false, false, sizeof(Place));
    g_autoptr(GArray) after_calls = g_array_new(false, false, sizeof(Place));
    Trace trace = {.code = code,
                   .number = ++code->traces,
                   .reached = reached,
                   .branches = branches,
                   .after_calls = after_calls};
    follow(&trace, (Place){.address = address, .state.rule = rule});
    while (!trace.contradicted && branches->len + after_calls->len > 0) {
        bool is_branch = branches->len > 0;
        Place place = pop(is_branch ? branches : after_calls);
        if (is_branch || call_seems_to_return(code, &place))
            follow(&trace, place);
    }
    if (holds_up(&trace, hint))
        return true;
    for (guint i = 0; i < reached->len; i++)
        g_hash_table_remove(code->rules, GUINT_TO_POINTER(g_array_index(reached, uint32_t, i)));
    return false;
}
