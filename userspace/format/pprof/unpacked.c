#include "format/pprof/unpacked.h"

#include "base/hash.h"
#include "base/java_spelling.h"
#include "format/bounds.h"

#include <inttypes.h>
#include <stdalign.h>

/* Both limits hold for a file of up to MAX_PPROF_MIB, and grow in step with a larger one. */
#define MAX_UNPACKED_MIB 1024

/* A few bytes can refer to a long string, so without a limit a small file could take hours. */
#define MAX_TEXT_GIB 2

#define MAX_SIGNATURE_BYTES (SPELLING_MAX_GROWTH * MAX_JAVA_NAME_BYTES)

/* The samples of a file up to this size are unpacked once, and not for each visit. */
#define MAX_KEPT_BYTES (4 << 20)

/* Where a sanitizer watches, each message has a block of its own, so that it sees any overrun. */
#ifndef __has_feature
#define __has_feature(name) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define BLOCK_BYTES 0
#else
#define BLOCK_BYTES 65536
#endif

static void *add_block(MessageMemory *memory, size_t size)
{
    memory->blocks = g_slist_prepend(memory->blocks, g_malloc(MAX(size, 1)));
    return memory->blocks->data;
}

/* Released memory still counts, which bounds protobuf-c's copying when a field comes many times. */
static void *allocate(void *data, size_t size)
{
    MessageMemory *memory = data;
    size_t padded = (size / alignof(max_align_t) + 1) * alignof(max_align_t);
    memory->is_spent |= padded > memory->bytes_left;
    if (memory->is_spent)
        return NULL;
    memory->bytes_left -= padded;
    if (padded > BLOCK_BYTES / 8)
        return add_block(memory, size);
    if (padded > memory->room_bytes) {
        memory->room = add_block(memory, BLOCK_BYTES);
        memory->room_bytes = BLOCK_BYTES;
    }
    memory->room += padded;
    memory->room_bytes -= padded;
    return memory->room - padded;
}

static void release(void *data, void *block)
{
}

static int limit_factor(size_t length)
{
    return 1 + (int)((MAX(length, 1) - 1) / MAX_PPROF_BYTES);
}

/* For the messages in that many bytes. It must not move afterwards. */
static void memory_init(MessageMemory *memory, size_t length)
{
    *memory = (MessageMemory){.allocator = {allocate, release, memory},
                              .bytes_left = (size_t)MAX_UNPACKED_MIB * limit_factor(length) << 20};
}

static void memory_clear(MessageMemory *memory)
{
    g_slist_free_full(memory->blocks, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MessageMemory, memory_clear)

static void *unpack(const ProtobufCMessageDescriptor *type, MessageMemory *memory,
                    const uint8_t *bytes, size_t length, GError **error)
{
    ProtobufCMessage *message = protobuf_c_message_unpack(type, &memory->allocator, length, bytes);
    if (!message && memory->is_spent)
        fail(error, "the pprof data would take more than %d MiB of memory",
             MAX_UNPACKED_MIB * limit_factor(length));
    else if (!message)
        fail(error, "the data is damaged, cut short or not pprof");
    return message;
}

/* Not g_int64_hash(), under which ids of a simple pattern all collide. */
static guint hash_id(gconstpointer id)
{
    return hash_number(*(const uint64_t *)id, 32);
}

static bool add_by_id(GHashTable *table, uint64_t *id, void *message, const char *what,
                      GError **error)
{
    return (*id != 0 && g_hash_table_insert(table, id, message)) ||
           fail(error, "a %s has the id %" PRIu64 ", which is reserved or taken", what, *id);
}

static bool index_tables(Unpacked *file, GError **error)
{
    const Pprof__Profile *message = file->message;
    for (size_t i = 0; i < message->n_mappings; i++) {
        Pprof__Mapping *mapping = message->mappings[i];
        if (!add_by_id(file->mappings, &mapping->id, mapping, "mapping", error))
            return false;
    }
    file->has_counted_locations = true;
    for (size_t i = 0; i < message->n_locations; i++) {
        Pprof__Location **place = &message->locations[i];
        file->has_counted_locations &= (*place)->id == i + 1;
        if (!add_by_id(file->locations, &(*place)->id, place, "location", error))
            return false;
    }
    for (size_t i = 0; i < message->n_functions; i++) {
        Pprof__Function *function = message->functions[i];
        if (!add_by_id(file->functions, &function->id, function, "function", error))
            return false;
    }
    return true;
}

Unpacked *unpacked_new(const uint8_t *bytes, size_t length, GError **error)
{
    g_autoptr(Unpacked) file = g_new0(Unpacked, 1);
    file->mappings = g_hash_table_new(hash_id, g_int64_equal);
    file->locations = g_hash_table_new(hash_id, g_int64_equal);
    file->functions = g_hash_table_new(hash_id, g_int64_equal);
    file->signatures = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    file->text_limit_gib = MAX_TEXT_GIB * limit_factor(length);
    memory_init(&file->memory, length);
    file->message = unpack(&pprof__profile__descriptor, &file->memory, bytes, length, error);
    if (!file->message)
        return NULL;
    if (file->message->n_strings == 0 || *file->message->strings[0]) {
        fail(error, "the data is cut short or not pprof: it lacks the table of strings");
        return NULL;
    }
    if (length <= MAX_KEPT_BYTES)
        file->kept_samples = g_new0(Pprof__Sample *, file->message->n_samples);
    return index_tables(file, error) ? g_steal_pointer(&file) : NULL;
}

void unpacked_free(Unpacked *file)
{
    g_hash_table_unref(file->mappings);
    g_hash_table_unref(file->locations);
    g_hash_table_unref(file->functions);
    g_hash_table_unref(file->signatures);
    g_free(file->kept_samples);
    memory_clear(&file->memory);
    g_free(file);
}

/* Writers count ids from 1, so the hash table is seldom needed. */
size_t unpacked_location_index(const Unpacked *file, uint64_t id)
{
    const Pprof__Profile *message = file->message;
    if (file->has_counted_locations)
        return id - 1 < message->n_locations ? id - 1 : NO_LOCATION;
    Pprof__Location *const *place = unpacked_find(file->locations, id);
    return place ? (size_t)(place - message->locations) : NO_LOCATION;
}

const void *unpacked_find(GHashTable *table, uint64_t id)
{
    return g_hash_table_lookup(table, &id);
}

static bool has_too_much_text(const Unpacked *file)
{
    return file->text_bytes > (uint64_t)file->text_limit_gib << 30;
}

const char *unpacked_text(Unpacked *file, int64_t index)
{
    if ((uint64_t)index >= file->message->n_strings) {
        file->bad_index = index;
        return NULL;
    }
    if (index == 0 || has_too_much_text(file))
        return NULL;
    const char *text = file->message->strings[index];
    file->text_bytes += strlen(text);
    return text;
}

/* NULL if it is longer than any that we write: a few bytes could ask for gigabytes. */
static char *join_signature(Unpacked *file, const Pprof__Function *function)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < function->n_signature && text->len <= MAX_SIGNATURE_BYTES; i++)
        g_string_append(text, unpacked_text(file, function->signature[i]) ?: "");
    return g_string_free(text, text->len > MAX_SIGNATURE_BYTES);
}

const char *unpacked_signature(Unpacked *file, const Pprof__Function *function)
{
    if (function->n_signature == 0 || has_too_much_text(file))
        return NULL;
    if (!g_hash_table_contains(file->signatures, function))
        g_hash_table_insert(file->signatures, (void *)function, join_signature(file, function));
    const char *text = g_hash_table_lookup(file->signatures, function);
    file->text_bytes += strlen(text ?: "");
    return text;
}

bool unpacked_check_texts(const Unpacked *file, GError **error)
{
    if (file->bad_index)
        return fail(error, "there is no string %" PRId64, file->bad_index);
    return !has_too_much_text(file) ||
           fail(error, "the names and labels in use add up to more than %d GiB",
                file->text_limit_gib);
}

static const Pprof__Sample *unpack_sample(Unpacked *file, size_t index,
                                          MessageMemory *for_one_visit, GError **error)
{
    const ProtobufCBinaryData *packed = &file->message->samples[index];
    if (!file->kept_samples)
        return unpack(&pprof__sample__descriptor, for_one_visit, packed->data, packed->len, error);
    if (!file->kept_samples[index])
        file->kept_samples[index] =
            unpack(&pprof__sample__descriptor, &file->memory, packed->data, packed->len, error);
    return file->kept_samples[index];
}

static bool visit_sample(Unpacked *file, size_t index, SampleVisitor *visit, void *context,
                         GError **error)
{
    g_auto(MessageMemory) memory;
    memory_init(&memory, file->message->samples[index].len);
    const Pprof__Sample *sample = unpack_sample(file, index, &memory, error);
    if (!sample)
        return false;
    size_t type_count = file->message->n_sample_types;
    if (sample->n_values != type_count)
        return fail(error, "it has %zu values for %zu sample types", sample->n_values, type_count);
    return visit(sample, context, error) && unpacked_check_texts(file, error);
}

bool unpacked_visit_samples(Unpacked *file, SampleVisitor *visit, void *context, GError **error)
{
    for (size_t i = 0; i < file->message->n_samples; i++) {
        if (!visit_sample(file, i, visit, context, error)) {
            g_prefix_error(error, "sample %zu: ", i + 1);
            return false;
        }
    }
    return true;
}
