#include "hotspot/methods.h"

#include "base/clock.h"
#include "base/java_name.h"
#include "bpf/x86_64/registers.h"
#include "hotspot/stream.h"

#include <string.h>

#define MAX_CACHED_METHODS 65536
#define RECHECK_INTERVAL_NS SECOND_NS
#define MAX_CONST_METHOD_HEADER 128
#define MAX_NAME_BYTES 1024        /* of a class or a method; the JVM allows 65,535 */
#define MAX_LINE_TABLE_BYTES 16384 /* about one byte for each line */

struct Methods {
    const Jvm *jvm;
    GHashTable *by_address;
    JavaMethod *undated; /* the last one that was read but could not be kept */
};

static void free_method(JavaMethod *method)
{
    g_ref_string_release(method->name);
    g_clear_pointer(&method->line_table, g_bytes_unref);
    g_free(method);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(JavaMethod, free_method)

Methods *methods_new(const Jvm *jvm)
{
    Methods *methods = g_new0(Methods, 1);
    methods->jvm = jvm;
    methods->by_address = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)free_method);
    return methods;
}

void methods_free(Methods *methods)
{
    g_hash_table_unref(methods->by_address);
    g_clear_pointer(&methods->undated, free_method);
    g_free(methods);
}

/* Modified UTF-8 has no NUL, so one shows that this is no Symbol. */
static char *read_symbol(const Jvm *jvm, uint64_t symbol)
{
    size_t length = vm_read(jvm->memory, symbol, jvm->layout.symbol_length);
    if (length == 0 || length > MAX_NAME_BYTES)
        return NULL;
    g_autofree char *text = g_malloc0(length + 1);
    if (!memory_read(jvm->memory, symbol + jvm->layout.symbol_body.place, text, length) ||
        strlen(text) != length)
        return NULL;
    return g_steal_pointer(&text);
}

static char *read_name(const Jvm *jvm, uint64_t pool, uint64_t name_index)
{
    const HotspotLayout *layout = &jvm->layout;
    uint64_t holder = vm_read(jvm->memory, pool, layout->pool_holder);
    uint64_t name_slot = pool + layout->constant_pool_size + name_index * WORD;
    g_autofree char *class_name =
        read_symbol(jvm, vm_read(jvm->memory, holder, layout->class_name));
    g_autofree char *method_name = read_symbol(jvm, memory_pointer(jvm->memory, name_slot));
    if (!class_name || !method_name)
        return NULL;
    g_autofree char *name = java_name_format(class_name, method_name);
    return g_ref_string_new_intern(name);
}

/* It follows the bytecodes, and ends itself; other tables fill the rest of the ConstMethod. */
static GBytes *read_line_table(const Jvm *jvm, uint64_t start, uint64_t const_method_end)
{
    size_t size = MIN(const_method_end - start, MAX_LINE_TABLE_BYTES);
    g_autofree void *table = g_malloc(size);
    if (!memory_read(jvm->memory, start, table, size))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&table), size);
}

static JavaMethod *read_method(const Jvm *jvm, uint64_t address)
{
    const HotspotLayout *layout = &jvm->layout;
    uint64_t const_method = vm_read(jvm->memory, address, layout->const_method);
    char header[MAX_CONST_METHOD_HEADER];
    size_t size = MIN(layout->const_method_size, sizeof header);
    if (!memory_read(jvm->memory, const_method, header, size))
        return NULL;
    uint64_t pool = vm_extract(header, size, layout->constants);
    uint32_t name_index = vm_extract(header, size, layout->name_index);
    char *name = layout->missing_for_names ? NULL : read_name(jvm, pool, name_index);
    if (!name)
        return NULL;

    JavaMethod *method = g_new(JavaMethod, 1);
    *method = (JavaMethod){
        .name = name, .pool = pool, .name_index = name_index, .checked_ns = clock_now_ns()};
    method->bytecodes = const_method + layout->const_method_size;
    method->bytecode_count = vm_extract(header, size, layout->code_size);
    uint64_t end = const_method + vm_extract(header, size, layout->const_method_words) * WORD;
    if (vm_extract(header, size, layout->const_method_flags) & layout->has_line_table)
        method->line_table = read_line_table(jvm, method->bytecodes + method->bytecode_count, end);
    return method;
}

/* Redefining a class frees its methods and unloads nothing. A dead JVM replaces none. */
static bool was_replaced(const Jvm *jvm, uint64_t address, JavaMethod *method)
{
    uint64_t now = clock_now_ns();
    if (now - method->checked_ns < RECHECK_INTERVAL_NS)
        return false;
    const HotspotLayout *layout = &jvm->layout;
    uint64_t const_method = 0;
    bool replaced =
        memory_read(jvm->memory, address + layout->const_method.place, &const_method, WORD) &&
        (const_method + layout->const_method_size != method->bytecodes ||
         vm_read(jvm->memory, const_method, layout->constants) != method->pool ||
         vm_read(jvm->memory, const_method, layout->name_index) != method->name_index);
    if (!replaced)
        method->checked_ns = now;
    return replaced;
}

const JavaMethod *methods_find(Methods *methods, uint64_t address, uint32_t unload_count,
                               bool still_there)
{
    JavaMethod *known = g_hash_table_lookup(methods->by_address, GSIZE_TO_POINTER(address));
    if (known && known->unload_count == unload_count && !was_replaced(methods->jvm, address, known))
        return known;

    g_autoptr(JavaMethod) method = read_method(methods->jvm, address);
    if (!method)
        return NULL;
    if (jvm_unload_count(methods->jvm) == unload_count) {
        if (g_hash_table_size(methods->by_address) >= MAX_CACHED_METHODS)
            g_hash_table_remove_all(methods->by_address);
        method->unload_count = unload_count;
        g_hash_table_insert(methods->by_address, GSIZE_TO_POINTER(address), method);
        return g_steal_pointer(&method);
    }

    /* Classes were unloaded since the sample. It still counts if it was there before it, too. */
    bool unchanged = known && known->unload_count <= unload_count && known->name == method->name &&
                     known->bytecodes == method->bytecodes;
    if (!unchanged && !still_there)
        return NULL;
    g_clear_pointer(&methods->undated, free_method);
    return methods->undated = g_steal_pointer(&method);
}

uint32_t methods_line(const Methods *methods, const JavaMethod *method, uint32_t bytecode_index)
{
    if (!method->line_table || bytecode_index >= method->bytecode_count)
        return 0;
    size_t size = 0;
    const void *table = g_bytes_get_data(method->line_table, &size);
    return stream_find_line(stream_over(table, size, methods->jvm->layout.feature_release),
                            bytecode_index);
}
