/* Functions and frame sizes of Go programs, from the table that the Go runtime itself walks by. */
#include "runtime/native/elf_file.h"

#include "arch/registers.h"

#include <string.h>

#define MAGIC_GO_1_18 0xfffffff0
#define MAGIC_GO_1_20 0xfffffff1

#define HEADER_QUANTUM_BYTE 6 /* the size of the smallest instruction, in which lengths count */

/* A function's record (runtime._func), in bytes. Go 1.20 added a member before the flags. */
#define FUNCTION_NAME 4
#define FUNCTION_SP_TABLE 16
#define FUNCTION_FLAGS_GO_1_18 37
#define FUNCTION_FLAGS_GO_1_20 41

#define FLAG_TOP_FRAME 1
#define FLAG_WRITES_SP 2 /* it switches stacks */

/* The table's header (runtime.pcHeader), in words. */
enum {
    HEADER_FUNCTION_COUNT = 1,
    HEADER_TEXT_START = 3, /* 0 from Go 1.26 on, and where it is left to a relocation */
    HEADER_NAMES,
    HEADER_VALUE_TABLES = 7,
    HEADER_FUNCTIONS,
};

/* A part of the file. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
} Table;

/* Past the end, a table reads as zeros. */
static uint64_t table_number(const Table *table, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    if (offset < table->size && size <= table->size - offset)
        memcpy(&value, table->bytes + offset, size);
    return value;
}

static uint64_t table_word(const Table *table, uint64_t index)
{
    return table_number(table, index * sizeof(uint64_t), sizeof(uint64_t));
}

typedef struct {
    Table table;
    uint64_t text; /* the address from which the table counts */
    Table code;    /* from there on; empty if the file lacks it */
} GoModule;

/* runtime.moduledata, in words. */
enum {
    MODULE_TABLE,
    MODULE_FIRST_LENGTH = 2, /* a slice is a pointer, a length and a capacity */
    MODULE_FUNCTIONS_LENGTH = 17,
    MODULE_TEXT = 22,
};

#define SLICE_WORDS 3
#define MAX_CANDIDATES 16 /* each takes a search of the relocations */

static Table contents_of(Elf *elf, Elf_Scn *section)
{
    const Elf64_Shdr *header = section ? elf64_getshdr(section) : NULL;
    size_t size = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(elf, &size);
    if (!header || !file || header->sh_type == SHT_NOBITS || header->sh_offset > size)
        return (Table){0};
    size = MIN(size - header->sh_offset, MAX_TABLE_BYTES);
    return (Table){file + header->sh_offset, MIN(header->sh_size, size)};
}

/* Up to the end of its section. */
static Table contents_at(Elf *elf, uint64_t address)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        Table all = contents_of(elf, section);
        if (header && (header->sh_flags & SHF_ALLOC) && address - header->sh_addr < all.size) {
            uint64_t skipped = address - header->sh_addr;
            return (Table){all.bytes + skipped, all.size - skipped};
        }
    }
    return (Table){0};
}

/* In code that can be loaded anywhere, a linker may leave the value to the relocation alone. */
static uint64_t pointer_at(Elf *elf, uint64_t address)
{
    Table place = contents_at(elf, address);
    if (table_word(&place, 0))
        return table_word(&place, 0);
    Table relocations =
        contents_of(elf, elf_file_section(elf, ".rela.dyn") ?: elf_file_section(elf, ".rela"));
    for (size_t at = 0; at + sizeof(Elf64_Rela) <= relocations.size; at += sizeof(Elf64_Rela)) {
        Elf64_Rela relocation;
        memcpy(&relocation, relocations.bytes + at, sizeof relocation);
        if (relocation.r_offset == address && !ELF64_R_SYM(relocation.r_info))
            return relocation.r_addend;
    }
    return 0;
}

static bool has_magic(const Table *table)
{
    uint32_t magic = table_number(table, 0, sizeof magic);
    return magic == MAGIC_GO_1_18 || magic == MAGIC_GO_1_20;
}

/*
 * An external linker, which cgo needs, puts C code before Go's, and may merge the table into
 * another section. The runtime finds both by its runtime.moduledata, which has no symbol in a
 * stripped file. So that is known by its shape: a pointer to the table, then six full slices.
 */
static bool has_shape_of_module(const Table *data, uint64_t first)
{
    for (int word = MODULE_FIRST_LENGTH; word <= MODULE_FUNCTIONS_LENGTH; word += SLICE_WORDS) {
        uint64_t length = table_word(data, first + word);
        if (!length || length != table_word(data, first + word + 1))
            return false;
    }
    return table_word(data, first + MODULE_FIRST_LENGTH) !=
           table_word(data, first + MODULE_FUNCTIONS_LENGTH); /* as in data that only repeats */
}

static bool find_by_module_data(Elf *elf, GoModule *module)
{
    Elf_Scn *section = elf_file_section(elf, ".go.module") ?: elf_file_section(elf, ".noptrdata");
    Table data = contents_of(elf, section);
    unsigned tried = 0;
    for (uint64_t first = 0; first < data.size / sizeof first && tried < MAX_CANDIDATES; first++) {
        if (!has_shape_of_module(&data, first))
            continue;
        tried++;
        uint64_t address = elf64_getshdr(section)->sh_addr + first * sizeof first;
        module->table = contents_at(elf, pointer_at(elf, address + MODULE_TABLE * sizeof first));
        if (has_magic(&module->table) && table_word(&module->table, HEADER_FUNCTION_COUNT) + 1 ==
                                             table_word(&data, first + MODULE_FUNCTIONS_LENGTH)) {
            module->text = pointer_at(elf, address + MODULE_TEXT * sizeof first);
            return module->text != 0;
        }
    }
    return false;
}

/* Returns false unless it is a Go program or library, of Go 1.18 or later. */
static bool go_module_find(Elf *elf, GoModule *module)
{
    module->table = contents_of(elf, elf_file_section(elf, ".gopclntab"));
    module->text = has_magic(&module->table) ? table_word(&module->table, HEADER_TEXT_START) : 0;
    if (!module->text && !find_by_module_data(elf, module))
        return false;
    module->code = contents_at(elf, module->text);
    return true;
}

static uint32_t varint(const Table *table, uint64_t *offset)
{
    uint32_t value = 0;
    for (int shift = 0; shift < 32; shift += 7) {
        uint32_t byte = table_number(table, (*offset)++, 1);
        value |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

typedef struct {
    uint32_t start; /* from the start of Go's code */
    uint32_t end;
    uint64_t record;
} Function;

static Function function_at(const Table *table, uint64_t index)
{
    uint64_t entry = table_word(table, HEADER_FUNCTIONS) + index * WORD;
    return (Function){table_number(table, entry, 4), table_number(table, entry + WORD, 4),
                      table_word(table, HEADER_FUNCTIONS) + table_number(table, entry + 4, 4)};
}

static const char *function_name(const Table *table, const Function *function)
{
    uint64_t at =
        table_word(table, HEADER_NAMES) + table_number(table, function->record + FUNCTION_NAME, 4);
    if (at >= table->size)
        return NULL;
    const char *name = (const char *)table->bytes + at;
    return memchr(name, '\0', MIN(table->size - at, MAX_SYMBOL_NAME_BYTES + 1)) ? name : NULL;
}

static uint64_t function_count(const Table *table)
{
    uint64_t count = table_word(table, HEADER_FUNCTION_COUNT);
    return MIN(count, table->size / WORD);
}

typedef enum {
    ROLE_ORDINARY,
    ROLE_ROOT,
    ROLE_VISITOR, /* it runs on another stack for a while, and keeps fp */
    ROLE_UNKNOWN,
} Role;

/* Go's scheduler begins anew at the top of the thread's stack, so those that enter it are roots. */
static Role role_of(const Table *table, const Function *function)
{
    static const char *const roots[] = {"runtime.mcall", "runtime.morestack", NULL};
    static const char *const visitors[] = {"runtime.asmcgocall",
                                           "runtime.callCgoMmap",
                                           "runtime.callCgoMunmap",
                                           "runtime.callCgoSigaction",
                                           "runtime.nanotime1",
                                           "runtime.systemstack",
                                           "runtime.vgetrandom1",
                                           "runtime.walltime",
                                           "time.now",
                                           NULL};
    size_t flags_at = table_number(table, 0, 4) == MAGIC_GO_1_18 ? FUNCTION_FLAGS_GO_1_18
                                                                 : FUNCTION_FLAGS_GO_1_20;
    uint8_t flags = table_number(table, function->record + flags_at, 1);
    if (!(flags & (FLAG_TOP_FRAME | FLAG_WRITES_SP)))
        return ROLE_ORDINARY;
    const char *name = function_name(table, function) ?: "";
    /* A signal handler is the top only for Go. With a link register, its frame differs. */
    if (strcmp(name, "runtime.sigtramp") == 0)
        return HAS_LINK_REGISTER ? ROLE_UNKNOWN : ROLE_ORDINARY;
    if (flags & FLAG_TOP_FRAME || g_strv_contains(roots, name))
        return ROLE_ROOT;
    /* With a link register, the function that calls it from C has a frame of another shape. */
    bool is_callback = !HAS_LINK_REGISTER && strcmp(name, "runtime.cgocallback") == 0;
    return is_callback || g_strv_contains(visitors, name) ? ROLE_VISITOR : ROLE_UNKNOWN;
}

static const uint8_t *code_of(const GoModule *module, GoStretch stretch)
{
    uint64_t offset = stretch.start - module->text;
    return offset + stretch.length <= module->code.size ? module->code.bytes + offset : NULL;
}

/* No call precedes it, so the rule for its return address is looked up a byte before it. */
static bool add_signal_return(GArray *rows, const GoModule *module, const Function *function)
{
    bool is_signal_return = rows->len && function->start > 0 &&
                            function->start < module->code.size &&
                            signal_return_length(module->code.bytes + function->start,
                                                 module->code.size - function->start);
    if (is_signal_return)
        unwind_rows_append(rows, module->text + function->start - 1,
                           (struct unwind_rule){.kind = RULE_SIGNAL});
    return is_signal_return;
}

/* The table of sp is pairs of varints: a change of the frame's size, and how long that holds. */
static void add_rows(GArray *rows, const GoModule *module, const Function *function)
{
    const Table *table = &module->table;
    const uint64_t text = module->text;
    Role role = role_of(table, function);
    uint64_t pairs = table_number(table, function->record + FUNCTION_SP_TABLE, 4);
    GoStretch stretch = {.start = text + function->start, .size = -1};
    if (!pairs || role == ROLE_ROOT || role == ROLE_UNKNOWN) {
        go_add_row(rows, stretch.start,
                   (struct unwind_rule){.kind = role == ROLE_ROOT ? RULE_ROOT : RULE_NONE});
        return;
    }
    pairs += table_word(table, HEADER_VALUE_TABLES);
    for (; stretch.start < text + function->end && rows->len <= MAX_UNWIND_ROWS;
         stretch.start += stretch.length) {
        uint32_t change = varint(table, &pairs);
        uint32_t length = varint(table, &pairs);
        if (!change || !length || !table_number(table, HEADER_QUANTUM_BYTE, 1))
            break;
        stretch.length = MIN(length * table_number(table, HEADER_QUANTUM_BYTE, 1),
                             text + function->end - stretch.start);
        stretch.size_before = stretch.size;
        stretch.size += (change >> 1) ^ -(change & 1);
        stretch.code = code_of(module, stretch);
        stretch.is_all = stretch.start == text + function->start && !table_number(table, pairs, 1);
        if (stretch.size % WORD || stretch.size / WORD + 1 >= RULE_OFFSET_LIMIT)
            go_add_row(rows, stretch.start, NO_RULE);
        else if (role == ROLE_VISITOR)
            go_add_visitor_rows(rows, stretch);
        else
            go_add_ordinary_rows(rows, stretch);
    }
    if (stretch.start == text + function->start)
        go_add_row(rows, stretch.start, NO_RULE);
}

bool go_table_add(Elf *elf, SymbolTable *functions, GArray *rows)
{
    GoModule module;
    if (!go_module_find(elf, &module) || module.text > UINT32_MAX ||
        function_count(&module.table) == 0)
        return false;
    const Table table = module.table;
    const uint64_t text = module.text;
    for (uint64_t i = 0; i < function_count(&table); i++) {
        Function function = function_at(&table, i);
        /* Functions may share a table of sp, so a small file can have any number of rows. */
        if (function.end < function.start || text + function.end > UINT32_MAX ||
            rows->len > MAX_UNWIND_ROWS)
            return false;
        symbol_table_add(functions, text + function.start, function.end - function.start,
                         function_name(&table, &function));
        if (!add_signal_return(rows, &module, &function))
            add_rows(rows, &module, &function);
    }
    go_add_row(rows, text + function_at(&table, function_count(&table)).start, NO_RULE);
    return true;
}
