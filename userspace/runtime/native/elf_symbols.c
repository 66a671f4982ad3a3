/* Function names from an ELF file's symbol tables. */
#include "runtime/native/elf_file.h"

#include "runtime/runtime.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

#define MAX_LABELS_IN_FUNCTION 64

typedef int (*Demangler)(const char *name, int options, demangle_callbackref append, void *output);

typedef struct {
    GString *text;
    jmp_buf too_long;
} Output;

/* Each few bytes of a mangled name can double its length, and libiberty has no way to stop. */
static void append(const char *part, size_t length, void *data)
{
    Output *output = data;
    if (output->text->len + length > MAX_SYMBOL_NAME_BYTES)
        longjmp(output->too_long, 1);
    g_string_append_len(output->text, part, (gssize)length);
}

static bool run(Demangler demangler, const char *name, GString *text)
{
    Output output = {.text = g_string_truncate(text, 0)};
    if (setjmp(output.too_long))
        return false;
    return demangler(name, DMGL_AUTO, append, &output);
}

char *demangle(const char *name)
{
    GString *text = g_string_new(NULL);
    /* Rust's older names are valid as C++ too. */
    bool done =
        run(rust_demangle_callback, name, text) || run(cplus_demangle_v3_callback, name, text);
    return g_string_free(text, !done);
}

typedef struct {
    GElf_Sym symbol;
    const char *name; /* in the ELF file; "" if it is too long */
} NamedSymbol;

/* On arm64, $x and $d only mark where code and data begin. */
static bool is_mapping_symbol(const NamedSymbol *entry)
{
    return entry->name[0] == '$' && GELF_ST_TYPE(entry->symbol.st_info) == STT_NOTYPE;
}

static void collect(GArray *found, Elf *elf, const char *section_name)
{
    Elf_Scn *section = elf ? elf_file_section(elf, section_name) : NULL;
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    NamedSymbol entry;
    for (int i = 0; data && gelf_getsym(data, i, &entry.symbol); i++) {
        entry.name = elf_strptr(elf, elf64_getshdr(section)->sh_link, entry.symbol.st_name);
        if (!entry.name || !entry.name[0] || entry.symbol.st_shndx == SHN_UNDEF ||
            is_mapping_symbol(&entry))
            continue;
        if (strnlen(entry.name, MAX_SYMBOL_NAME_BYTES + 1) > MAX_SYMBOL_NAME_BYTES)
            entry.name = "";
        g_array_append_val(found, entry);
    }
}

/* Among aliases, the name that a programmer would write comes first: `write`, not `__write`. */
static int by_address_then_plainness(const void *first, const void *second)
{
    const NamedSymbol *a = first;
    const NamedSymbol *b = second;
    if (a->symbol.st_value != b->symbol.st_value)
        return a->symbol.st_value < b->symbol.st_value ? -1 : 1;
    return (int)(strspn(a->name, "_") - strspn(b->name, "_"))
               ?: (GELF_ST_BIND(a->symbol.st_info) == STB_LOCAL) - (GELF_ST_BIND(b->symbol.st_info) == STB_LOCAL)
               ?: (int)(strcspn(a->name, "@") - strcspn(b->name, "@"))
               ?: strcmp(a->name, b->name);
}

/* Assembly often gives no size. The function then ends where the next one begins. */
static uint64_t distance_to_next_function(const GArray *found, guint index)
{
    const GElf_Sym *symbol = &g_array_index(found, NamedSymbol, index).symbol;
    for (guint i = index + 1; i < MIN(found->len, index + MAX_LABELS_IN_FUNCTION); i++) {
        const GElf_Sym *next = &g_array_index(found, NamedSymbol, i).symbol;
        if (next->st_value > symbol->st_value && GELF_ST_TYPE(next->st_info) != STT_NOTYPE)
            return next->st_shndx == symbol->st_shndx ? next->st_value - symbol->st_value : 0;
    }
    return 0;
}

/* Returns 0 for what is no function. Only a table with all symbols tells which one is next. */
static uint64_t function_size(const GArray *found, guint index, const SymbolTable *described,
                              bool is_complete)
{
    const GElf_Sym *symbol = &g_array_index(found, NamedSymbol, index).symbol;
    int type = GELF_ST_TYPE(symbol->st_info);
    bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
    if (symbol->st_value > UINT32_MAX || !(is_function || type == STT_NOTYPE))
        return 0;
    if (symbol->st_size)
        return symbol->st_size;
    const Symbol *range = symbol_table_find(described, symbol->st_value);
    if (range)
        return range->start == symbol->st_value ? range->size : 0;
    return is_function && is_complete ? distance_to_next_function(found, index) : 0;
}

static void add_demangled(SymbolTable *table, const NamedSymbol *entry, uint64_t size)
{
    g_autofree char *unversioned = g_strndup(entry->name, strcspn(entry->name, "@"));
    g_autofree char *demangled = demangle(unversioned);
    symbol_table_add(table, entry->symbol.st_value, size, demangled ?: unversioned);
}

static void add_unnamed(SymbolTable *table, const SymbolTable *described)
{
    g_autoptr(GArray) unnamed = g_array_new(false, false, sizeof(Symbol));
    for (guint i = 0; i < described->symbols->len; i++) {
        const Symbol *function = symbol_table_at(described, i);
        if (!symbol_table_find(table, function->start))
            g_array_append_val(unnamed, *function);
    }
    g_array_append_vals(table->symbols, unnamed->data, unnamed->len);
    symbol_table_sort(table);
}

SymbolTable *elf_functions(Elf *elf, Elf *debug_file, const SymbolTable *described)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(NamedSymbol));
    collect(found, debug_file ?: elf, ".symtab");
    bool is_complete = found->len > 0;
    collect(found, elf, ".dynsym");
    g_array_sort(found, by_address_then_plainness);

    SymbolTable *table = symbol_table_new();
    uint64_t last_added = UINT64_MAX;
    for (guint i = 0; i < found->len; i++) {
        const NamedSymbol *entry = &g_array_index(found, NamedSymbol, i);
        uint64_t size = function_size(found, i, described, is_complete);
        if (size && entry->symbol.st_value != last_added) {
            add_demangled(table, entry, size);
            last_added = entry->symbol.st_value;
        }
    }
    add_unnamed(table, described);
    return table;
}

GVariant *elf_exports(Elf *elf)
{
    g_autoptr(GArray) found = g_array_new(false, false, sizeof(NamedSymbol));
    collect(found, elf, ".dynsym");
    GVariantBuilder exports = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a{st}"));
    for (guint i = 0, count = 0; i < found->len && count < MAX_EXPORTS; i++) {
        const NamedSymbol *entry = &g_array_index(found, NamedSymbol, i);
        if (elf_label(entry->name) && runtimes_need_export(entry->name) &&
            g_str_is_ascii(entry->name)) {
            g_variant_builder_add(&exports, "{st}", entry->name, entry->symbol.st_value);
            count++;
        }
    }
    return g_variant_ref_sink(g_variant_builder_end(&exports));
}
