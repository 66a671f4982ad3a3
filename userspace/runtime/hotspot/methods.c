#include "runtime/hotspot/methods.h"

#include "base/clock.h"
#include "base/java_name.h"
#include "base/java_spelling.h"
#include "bpf/method_stamp.h"
#include "runtime/hotspot/stream.h"

#include <string.h>

#define MAX_CONST_METHOD_HEADER 128
#define METHOD_BLOCK_BYTES 512     /* its parts are small, and lie far apart */
#define MAX_LINE_TABLE_BYTES 16384 /* about one byte for each line */
/* More than is shown, since a hidden class's address is dropped before its name is cut. */
#define MAX_TEXT_BYTES (2 * MAX_JAVA_NAME_BYTES)

/* Of a longer text than MAX_TEXT_BYTES, only the start and the end are read. */
typedef struct {
    size_t length;
    char start[MAX_TEXT_BYTES + 1];   /* terminated */
    char end[STAMPED_NAME_BYTES + 1]; /* what a stamp covers, padded with zeros */
} SymbolText;

/* Modified UTF-8 has no NUL, so one shows that this is no Symbol. */
static bool read_text(const Jvm *jvm, uint64_t address, char *text, size_t length)
{
    text[length] = '\0';
    return memory_read(jvm->memory, address, text, length) && strlen(text) == length;
}

static bool read_symbol(const Jvm *jvm, uint64_t symbol, SymbolText *text)
{
    uint64_t body = symbol + jvm->layout.symbol_body.place;
    size_t length = text->length = vm_read(jvm->memory, symbol, jvm->layout.symbol_length);
    size_t stamped = MIN(length, STAMPED_NAME_BYTES);
    memset(text->end, 0, sizeof text->end);
    return length > 0 && read_text(jvm, body, text->start, MIN(length, MAX_TEXT_BYTES)) &&
           read_text(jvm, body + length - stamped, text->end, stamped);
}

char *symbol_read(const Jvm *jvm, uint64_t symbol)
{
    SymbolText text;
    return read_symbol(jvm, symbol, &text) ? g_strdup(text.start) : NULL;
}

static uint64_t stamp_name(uint64_t hash, const SymbolText *name)
{
    hash = stamp_mix(hash, name->length);
    for (size_t at = 0; at < MIN(name->length, STAMPED_NAME_BYTES); at += WORD) {
        uint64_t word;
        memcpy(&word, name->end + at, WORD);
        hash = stamp_mix(hash, word);
    }
    return hash;
}

static bool read_pool_text(const Jvm *jvm, uint64_t pool, uint64_t index, SymbolText *text)
{
    uint64_t slot = pool + jvm->layout.constant_pool_size + index * WORD;
    return read_symbol(jvm, memory_pointer(jvm->memory, slot), text);
}

/*
 * The class's SourceFile attribute, if it has one. A method that runs on after its class was
 * redefined keeps its old pool, beyond whose end an index in the class may lie.
 */
static bool read_source_name(const Jvm *jvm, uint64_t pool, uint64_t holder, SymbolText *name)
{
    const HotspotLayout *layout = &jvm->layout;
    uint64_t index = layout->pool_source_index.size
                         ? vm_read(jvm->memory, pool, layout->pool_source_index)
                         : vm_read(jvm->memory, holder, layout->class_source_index);
    bool is_in_pool = index > 0 && index < vm_read(jvm->memory, pool, layout->pool_length);
    return is_in_pool && read_pool_text(jvm, pool, index, name);
}

/* NULL if it is not known. A path that was cut would lead nowhere. */
static char *read_source_path(const Jvm *jvm, uint64_t pool, uint64_t holder,
                              const SymbolText *class_name)
{
    SymbolText source_name;
    if (class_name->length > MAX_TEXT_BYTES || !read_source_name(jvm, pool, holder, &source_name) ||
        source_name.length > MAX_JAVA_NAME_BYTES)
        return NULL;
    return java_source_path(class_name->start, source_name.start);
}

/* NULL if it is not known. One that was cut could pass for another overload's. */
static char *read_signature(const Jvm *jvm, uint64_t pool, uint64_t index)
{
    SymbolText text;
    if (index == 0 || !read_pool_text(jvm, pool, index, &text) ||
        text.length > MAX_JAVA_NAME_BYTES || text.start[0] != '(')
        return NULL;
    g_autofree char *signature = java_text_format(text.start);
    return g_ref_string_new_intern(signature);
}

/* Sets the name, the signature, the source file and the stamp, given a copy of the ConstMethod. */
static bool read_names(const Jvm *jvm, const char *header, size_t size, JavaMethod *method)
{
    const HotspotLayout *layout = &jvm->layout;
    uint64_t pool = vm_extract(header, size, layout->constants);
    uint64_t holder = vm_read(jvm->memory, pool, layout->pool_holder);
    SymbolText class_name, method_name;
    if (!read_symbol(jvm, vm_read(jvm->memory, holder, layout->class_name), &class_name) ||
        !read_pool_text(jvm, pool, vm_extract(header, size, layout->name_index), &method_name))
        return false;
    g_autofree char *name = java_name_format(class_name.start, method_name.start);
    method->name = g_ref_string_new_intern(name);
    /* The overloads of glue and of generated classes differ between runs, which must merge. */
    if (!java_name_is_glue(name) && java_name_is_whole(name, class_name.start, method_name.start))
        method->signature =
            read_signature(jvm, pool, vm_extract(header, size, layout->signature_index));
    g_autofree char *path = read_source_path(jvm, pool, holder, &class_name);
    method->source_file = path ? g_ref_string_new_intern(path) : NULL;
    uint64_t hash =
        stamp_begin(method->bytecodes - layout->const_method_size, method->bytecode_count);
    method->stamp = stamp_finish(stamp_name(stamp_name(hash, &class_name), &method_name));
    return true;
}

static JavaMethod *read_method(const Jvm *jvm, uint64_t address)
{
    const HotspotLayout *layout = &jvm->layout;
    uint64_t const_method = vm_read(jvm->memory, address, layout->const_method);
    char header[MAX_CONST_METHOD_HEADER];
    size_t size = MIN(layout->const_method_size, sizeof header);
    if (!memory_read(jvm->memory, const_method, header, size))
        return NULL;

    /* The line table follows the bytecodes, and ends itself; other tables fill the rest. */
    uint64_t bytecodes = const_method + layout->const_method_size;
    uint32_t bytecode_count = vm_extract(header, size, layout->code_size);
    uint64_t table = bytecodes + bytecode_count;
    uint64_t end = const_method + vm_extract(header, size, layout->const_method_words) * WORD;
    bool has_table = vm_extract(header, size, layout->const_method_flags) & layout->has_line_table;
    size_t table_size = has_table ? MIN(end - table, MAX_LINE_TABLE_BYTES) : 0;

    g_autoptr(JavaMethod) method = g_rc_box_alloc0(sizeof *method + table_size);
    method->bytecodes = bytecodes;
    method->bytecode_count = bytecode_count;
    if (table_size && memory_read(jvm->memory, table, method->line_table, table_size))
        method->line_table_size = table_size;
    return read_names(jvm, header, size, method) ? g_steal_pointer(&method) : NULL;
}

JavaMethod *method_read(const Jvm *jvm, uint64_t address)
{
    if (jvm->layout.missing_for_names)
        return NULL;
    memory_begin_snapshot(jvm->memory, METHOD_BLOCK_BYTES);
    JavaMethod *method = read_method(jvm, address);
    memory_end_snapshot(jvm->memory);
    return method;
}

static void clear_method(void *data)
{
    JavaMethod *method = data;
    g_clear_pointer(&method->name, g_ref_string_release);
    g_clear_pointer(&method->signature, g_ref_string_release);
    g_clear_pointer(&method->source_file, g_ref_string_release);
}

void method_release(void *method)
{
    g_rc_box_release_full(method, clear_method);
}

size_t method_size(const void *data)
{
    const JavaMethod *method = data;
    return g_rc_box_get_size((void *)method) + strlen(method->name) +
           strlen(method->signature ?: "") + strlen(method->source_file ?: "");
}

Frame method_frame(const Jvm *jvm, const JavaMethod *method, uint32_t bytecode_index)
{
    Stream lines =
        stream_over(method->line_table, method->line_table_size, jvm->layout.feature_release);
    return (Frame){
        .name = method->name,
        .language = LANGUAGE_JAVA,
        .is_native_method = method->bytecode_count == 0,
        .signature = method->signature,
        .source_file = method->source_file,
        .line =
            bytecode_index < method->bytecode_count ? stream_find_line(lines, bytecode_index) : 0,
    };
}

/* Still threads of one listing have the same time, and stand still while any of them is read. */
static bool was_there_in(const JavaMethod *method, SampleTime sampled)
{
    if (method->seen.epoch != sampled.epoch)
        return false;
    return sampled.epoch == EPOCH_OF_STILL_THREAD ? method->seen.time_ns == sampled.time_ns
                                                  : sampled.epoch & EPOCH_COUNTED;
}

/* Whether a method that has been read at a sampled address is the one that was sampled. */
static bool is_sampled_method(const Jvm *jvm, const JavaMethod *method, SampleTime sampled,
                              uint32_t stamp)
{
    if (stamp != NO_STAMP)
        return method->stamp == stamp;
    return was_there_in(method, sampled) || jvm_has_kept_methods_since(jvm, sampled.epoch);
}

const JavaMethod *methods_find(Methods *methods, uint64_t address, SampleTime sampled,
                               uint32_t stamp)
{
    JavaMethod *known = aging_table_find(methods->by_address, address);
    /* One from an earlier epoch may have been replaced before the sample: only a stamp can tell. */
    bool is_comparable = known && (stamp != NO_STAMP || was_there_in(known, sampled) ||
                                   sampled.epoch == EPOCH_OF_NEW_JVM);
    if (is_comparable && is_sampled_method(methods->jvm, known, sampled, stamp)) {
        known->seen = sampled;
        return known;
    }
    g_autoptr(JavaMethod) method = method_read(methods->jvm, address);
    if (!method || !is_sampled_method(methods->jvm, method, sampled, stamp))
        return NULL;
    methods_remember(methods, address, sampled, method);
    return method;
}

static void look_for_freed_methods(Methods *methods)
{
    uint64_t asked_ns = clock_now_ns();
    uint64_t unloaded = 0;
    bool is_counted = jvm_count_unloaded_classes(methods->jvm, &unloaded);
    if (!is_counted || !methods->calm_until_ns || unloaded != methods->unloaded_classes)
        methods->calm_from_ns = clock_now_ns();
    methods->calm_until_ns = asked_ns;
    methods->unloaded_classes = unloaded;
}

static bool was_calm_between(Methods *methods, uint64_t one_ns, uint64_t other_ns)
{
    if (methods->calm_until_ns < MAX(one_ns, other_ns))
        look_for_freed_methods(methods);
    return methods->calm_until_ns && methods->calm_from_ns <= MIN(one_ns, other_ns);
}

JavaMethod *methods_recall(Methods *methods, uint64_t address, SampleTime sampled)
{
    JavaMethod *known = aging_table_find(methods->by_address, address);
    return known && (was_there_in(known, sampled) ||
                     was_calm_between(methods, known->seen.time_ns, sampled.time_ns))
               ? known
               : NULL;
}

void methods_remember(Methods *methods, uint64_t address, SampleTime sampled, JavaMethod *method)
{
    method->seen = sampled;
    aging_table_put(methods->by_address, address, g_rc_box_acquire(method));
}
