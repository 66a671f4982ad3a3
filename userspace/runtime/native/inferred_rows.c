/* Unwind rows for code that no table describes, such as all of musl. */

#include "runtime/native/elf_file.h"
#include "runtime/native/frame_trace.h"

#define STEPS_PER_BYTE 2 /* a successful trace takes about a quarter of a step */

static void add_stretch(GArray *stretches, CodeStretch stretch)
{
    while (stretch.start < stretch.end) {
        Instruction first = instruction_decode(stretch.bytes, stretch.end - stretch.start);
        if (!first.is_padding) {
            g_array_append_val(stretches, stretch);
            return;
        }
        stretch.start += first.length;
        stretch.bytes += first.length;
    }
}

/* `next` is the index of the first described function that may be in or after the section. */
static void add_section(GArray *stretches, CodeStretch section, const SymbolTable *described,
                        guint *next)
{
    for (uint64_t at = section.start; at < section.end; ++*next) {
        const Symbol *function =
            *next < described->symbols->len ? symbol_table_at(described, *next) : NULL;
        uint32_t end = function ? MIN(function->start, section.end) : section.end;
        add_stretch(stretches, (CodeStretch){at, end, section.bytes + (at - section.start)});
        if (!function || (uint64_t)function->start + function->size > section.end)
            return;
        at = MAX(at, (uint64_t)function->start + function->size);
    }
}

static GArray *undescribed_stretches(Elf *elf, const SymbolTable *described)
{
    GArray *stretches = g_array_new(false, false, sizeof(CodeStretch));
    guint next = 0;
    uint64_t covered = 0;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (!header || header->sh_type != SHT_PROGBITS || !(header->sh_flags & SHF_EXECINSTR) ||
            header->sh_addr < covered || header->sh_addr > UINT32_MAX)
            continue;
        const Elf_Data *data = elf_rawdata(section, NULL);
        if (!data || !data->d_buf || data->d_size > UINT32_MAX - header->sh_addr)
            continue;
        covered = header->sh_addr + data->d_size;
        add_section(stretches, (CodeStretch){header->sh_addr, covered, data->d_buf}, described,
                    &next);
    }
    return stretches;
}

typedef void (*Visitor)(TracedCode *code, uint32_t address, Instruction instruction, void *context);

/* Compilers put no data between instructions, so each one is found by decoding from the start. */
static void visit_instructions(TracedCode *code, Visitor visit, void *context)
{
    for (guint i = 0; i < code->stretches->len; i++) {
        const CodeStretch *stretch = &g_array_index(code->stretches, CodeStretch, i);
        for (uint32_t at = stretch->start; at < stretch->end;) {
            Instruction instruction =
                instruction_decode(stretch->bytes + (at - stretch->start), stretch->end - at);
            visit(code, at, instruction, context);
            at += MAX(instruction.length, 1);
        }
    }
}

static void add_hint(TracedCode *code, uint32_t address, StartHint hint)
{
    if (hint > traced_code_hint(code, address))
        g_hash_table_insert(code->hints, GUINT_TO_POINTER(address), GUINT_TO_POINTER(hint));
}

static void note_target(TracedCode *code, uint32_t address, Instruction instruction, void *unused)
{
    uint32_t target = address + instruction.length + instruction.distance;
    if (instruction.has_target && instruction.flow == FLOW_CALLS)
        add_hint(code, target, HINT_CALLED);
    else if (instruction.has_target && instruction.flow == FLOW_GOES_ON)
        add_hint(code, target, HINT_ADDRESS_TAKEN);
}

/* A call that ends a function shows that its target need not return. */
static void note_dead_end(TracedCode *code, uint32_t address, Instruction instruction, void *unused)
{
    uint32_t next = address + instruction.length;
    if (instruction.flow == FLOW_CALLS && instruction.has_target &&
        traced_code_hint(code, traced_code_skip_padding(code, next)) >= HINT_SYMBOL)
        g_hash_table_add(code->dead_ends, GUINT_TO_POINTER(next + instruction.distance));
}

static void trace_if_hinted(TracedCode *code, uint32_t address, Instruction instruction, void *hint)
{
    if (traced_code_hint(code, address) == *(StartHint *)hint)
        frame_trace(code, address, RULE_AT_ENTRY, *(StartHint *)hint);
}

typedef struct {
    bool at_block_start;
    struct unwind_rule at_switch; /* the rule at the last jump that may have come here */
} Leftovers;

/* What nothing leads to is a function that only data points to, or a case of a switch. */
static void trace_leftover(TracedCode *code, uint32_t address, Instruction instruction, void *data)
{
    Leftovers *leftovers = data;
    if (instruction.is_padding)
        return;
    struct unwind_rule rule;
    if (leftovers->at_block_start && !traced_code_rule(code, address, &rule) &&
        !frame_trace(code, address, RULE_AT_ENTRY, HINT_NONE) &&
        leftovers->at_switch.kind != RULE_NONE)
        frame_trace(code, address, leftovers->at_switch, HINT_NONE);

    bool is_reached = traced_code_rule(code, address, &rule);
    if (traced_code_hint(code, address) >= HINT_SYMBOL)
        leftovers->at_switch = NO_RULE;
    if (instruction.flow == FLOW_JUMPS_ANYWHERE && rule.offset > RULE_AT_ENTRY.offset)
        leftovers->at_switch = rule;
    bool may_go_on = instruction.flow == FLOW_GOES_ON || instruction.flow == FLOW_BRANCHES ||
                     instruction.flow == FLOW_CALLS;
    leftovers->at_block_start = is_reached || !may_go_on;
}

static void append_row(TracedCode *code, uint32_t address, Instruction instruction, void *rows)
{
    struct unwind_rule rule;
    traced_code_rule(code, address, &rule);
    unwind_rows_append(rows, address, rule);
    unwind_rows_append(rows, address + MAX(instruction.length, 1), NO_RULE);
}

static void append_signal_row(TracedCode *code, uint32_t address, Instruction first, void *rows)
{
    const CodeStretch *stretch = traced_code_stretch(code, address);
    size_t length =
        signal_return_length(stretch->bytes + (address - stretch->start), stretch->end - address);
    if (!length || address == 0)
        return;
    /* A return address is looked up one byte early, but a thread may be at that byte, too. */
    struct unwind_rule early;
    bool is_early_byte_run = traced_code_rule(code, address - 1, &early) &&
                             !traced_code_instruction(code, address - 1).is_padding;
    unwind_rows_append(rows, address - !is_early_byte_run,
                       (struct unwind_rule){.kind = RULE_SIGNAL});
    unwind_rows_append(rows, address + length, NO_RULE);
}

static GArray *collect_rows(TracedCode *code)
{
    g_autoptr(GArray) signal_rows = g_array_new(false, false, sizeof(union unwind_row));
    g_autoptr(GArray) traced_rows = g_array_new(false, false, sizeof(union unwind_row));
    visit_instructions(code, append_signal_row, signal_rows);
    visit_instructions(code, append_row, traced_rows);
    return unwind_rows_merge(signal_rows, traced_rows);
}

static uint64_t total_size(const GArray *stretches)
{
    uint64_t size = 0;
    for (guint i = 0; i < stretches->len; i++) {
        const CodeStretch *stretch = &g_array_index(stretches, CodeStretch, i);
        size += stretch->end - stretch->start;
    }
    return size;
}

/* Old linkers give a library an entry point too: whatever function comes first. */
static void trace_entry_point(TracedCode *code, Elf *elf)
{
    uint64_t entry = elf64_getehdr(elf)->e_entry;
    bool is_program = elf64_getehdr(elf)->e_type == ET_EXEC || elf_file_section(elf, ".interp");
    bool is_loader = g_str_has_prefix(elf_file_soname(elf), "ld-linux"); /* glibc's keeps fp */
    if (is_program || is_loader || traced_code_instruction(code, entry).effect == EFFECT_CLEARS_FP)
        frame_trace(code, entry, (struct unwind_rule){.kind = RULE_ROOT}, HINT_CALLED);
}

GArray *inferred_rows(Elf *elf, const SymbolTable *described, const SymbolTable *functions)
{
    g_autoptr(GArray) stretches = undescribed_stretches(elf, described);
    g_autoptr(GHashTable) hints = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) dead_ends = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) rules = g_hash_table_new(NULL, NULL);
    uint64_t size = total_size(stretches);
    if (size > MAX_INFERRED_BYTES)
        return g_array_new(false, false, sizeof(union unwind_row));

    TracedCode code = {.stretches = stretches,
                       .hints = hints,
                       .dead_ends = dead_ends,
                       .rules = rules,
                       .steps_left = size * STEPS_PER_BYTE};
    for (guint i = 0; i < functions->symbols->len; i++)
        add_hint(&code, symbol_table_at(functions, i)->start, HINT_SYMBOL);
    visit_instructions(&code, note_target, NULL);
    visit_instructions(&code, note_dead_end, NULL);

    trace_entry_point(&code, elf);
    for (StartHint hint = HINT_CALLED; hint > HINT_NONE; hint--)
        visit_instructions(&code, trace_if_hinted, &hint);
    visit_instructions(&code, trace_leftover, &(Leftovers){.at_block_start = true});
    return collect_rows(&code);
}
