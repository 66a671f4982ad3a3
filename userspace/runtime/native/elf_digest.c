#include "runtime/native/elf_digest.h"

#include "runtime/native/code_checksums.h"
#include "runtime/native/elf_file.h"

#include <string.h>

/*
 * soname, segments, rows, symbols, their names, exports, build id, debug link, head, is stripped,
 * loads, checksums, has a debug file
 */
#define DIGEST_TYPE "(aya(ttt)ata(uuu)aya{st}ayay(tuu)ba(ttt)aub)"

#define DEBUG_ROOT "/usr/lib/debug"

void elf_digest_free(ElfDigest *digest)
{
    g_free(digest->soname);
    g_free(digest->build_id);
    g_free(digest->debug_link);
    g_array_unref(digest->segments);
    g_array_unref(digest->rows);
    g_array_unref(digest->loads);
    g_array_unref(digest->checksums);
    symbol_table_free(digest->functions);
    g_variant_unref(digest->exports);
    g_free(digest);
}

static GVariant *pack(const char *type, GArray *array)
{
    return g_variant_new_fixed_array(G_VARIANT_TYPE(type), array->data, array->len,
                                     g_array_get_element_size(array));
}

GBytes *elf_digest_serialize(const ElfDigest *digest)
{
    const GString *names = digest->functions->names;
    GVariant *members[] = {
        g_variant_new_bytestring(digest->soname),
        pack("(ttt)", digest->segments),
        pack("t", digest->rows),
        pack("(uuu)", digest->functions->symbols),
        g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, names->str, names->len, 1),
        digest->exports,
        g_variant_new_bytestring(digest->build_id),
        g_variant_new_bytestring(digest->debug_link),
        g_variant_new("(tuu)", digest->head.address, digest->head.size, digest->head.crc),
        g_variant_new_boolean(digest->is_stripped),
        pack("(ttt)", digest->loads),
        pack("u", digest->checksums),
        g_variant_new_boolean(digest->has_debug_file),
    };
    g_autoptr(GVariant) tuple =
        g_variant_ref_sink(g_variant_new_tuple(members, G_N_ELEMENTS(members)));
    return g_variant_get_data_as_bytes(tuple);
}

static GArray *unpack(GVariant *tuple, size_t index, size_t item_size)
{
    g_autoptr(GVariant) member = g_variant_get_child_value(tuple, index);
    size_t count = 0;
    const void *items = g_variant_get_fixed_array(member, &count, item_size);
    return g_array_append_vals(g_array_sized_new(false, false, item_size, count), items, count);
}

/* A copy that does not keep all of the serialized digest alive. */
static GVariant *unpack_exports(GVariant *tuple, size_t index)
{
    g_autoptr(GVariant) member = g_variant_get_child_value(tuple, index);
    g_autoptr(GBytes) bytes = g_bytes_new(g_variant_get_data(member), g_variant_get_size(member));
    return g_variant_ref_sink(g_variant_new_from_bytes(g_variant_get_type(member), bytes, false));
}

static bool rows_are_sorted(const GArray *rows)
{
    for (guint i = 1; i < rows->len; i++) {
        const union unwind_row *row = &g_array_index(rows, union unwind_row, i);
        if (row[-1].address > row->address)
            return false;
    }
    return true;
}

static bool is_sound(const ElfDigest *digest)
{
    return elf_label(digest->soname) && elf_label(digest->build_id) &&
           elf_label(digest->debug_link) && digest->segments->len <= MAX_CODE_SEGMENTS &&
           digest->loads->len <= MAX_CODE_SEGMENTS &&
           digest->checksums->len <= MAX_CHECKSUMMED_PAGES &&
           g_variant_get_size(digest->exports) <= MAX_EXPORTS * 2 * MAX_LABEL_BYTES &&
           digest->head.size <= MAX_HEAD_BYTES && digest->rows->len <= MAX_UNWIND_ROWS &&
           rows_are_sorted(digest->rows) && symbol_table_is_sound(digest->functions);
}

ElfDigest *elf_digest_deserialize(GBytes *bytes)
{
    g_autoptr(GVariant) tuple =
        g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE(DIGEST_TYPE), bytes, false));
    g_autoptr(GVariant) names = g_variant_get_child_value(tuple, 4);

    g_autoptr(ElfDigest) digest = g_new(ElfDigest, 1);
    g_variant_get_child(tuple, 0, "^ay", &digest->soname);
    digest->segments = unpack(tuple, 1, sizeof(CodeSegment));
    digest->rows = unpack(tuple, 2, sizeof(union unwind_row));
    digest->functions = g_new(SymbolTable, 1);
    digest->functions->symbols = unpack(tuple, 3, sizeof(Symbol));
    digest->functions->names =
        g_string_new_len(g_variant_get_data(names), (gssize)g_variant_get_size(names));
    digest->exports = unpack_exports(tuple, 5);
    g_variant_get_child(tuple, 6, "^ay", &digest->build_id);
    g_variant_get_child(tuple, 7, "^ay", &digest->debug_link);
    g_variant_get_child(tuple, 8, "(tuu)", &digest->head.address, &digest->head.size,
                        &digest->head.crc);
    g_variant_get_child(tuple, 9, "b", &digest->is_stripped);
    digest->loads = unpack(tuple, 10, sizeof(CodeSegment));
    digest->checksums = unpack(tuple, 11, sizeof(uint32_t));
    g_variant_get_child(tuple, 12, "b", &digest->has_debug_file);
    return is_sound(digest) ? g_steal_pointer(&digest) : NULL;
}

bool segment_bias(const CodeSegment *segment, uint64_t start, uint64_t end, uint64_t offset,
                  uint64_t *bias)
{
    if (offset >= segment->offset + segment->size || segment->offset >= offset + (end - start))
        return false;
    *bias = (start - offset) - (segment->address - segment->offset);
    return true;
}

bool elf_digest_bias(const ElfDigest *digest, uint64_t start, uint64_t end, uint64_t offset,
                     uint64_t *bias)
{
    for (guint i = 0; i < digest->segments->len; i++) {
        if (segment_bias(&g_array_index(digest->segments, CodeSegment, i), start, end, offset,
                         bias))
            return true;
    }
    return false;
}

char *build_id_format(const uint8_t *bytes, size_t size)
{
    if (size < 2 || size > MAX_LABEL_BYTES / 2)
        return NULL;
    GString *hex = g_string_new(NULL);
    for (size_t i = 0; i < size; i++)
        g_string_append_printf(hex, "%02x", bytes[i]);
    return g_string_free(hex, false);
}

/* The places that GDB's manual gives. */
GStrv elf_digest_debug_places(const ElfDigest *digest, const char *path)
{
    const char *id = digest->build_id;
    const char *link = digest->debug_link;
    g_autofree char *folder = g_path_get_dirname(path);
    GPtrArray *places = g_ptr_array_new();
    if (digest->is_stripped && strlen(id) > 2)
        g_ptr_array_add(places, g_strdup_printf(DEBUG_ROOT "/.build-id/%.2s/%s.debug", id, id + 2));
    if (digest->is_stripped && link[0]) {
        g_ptr_array_add(places, g_build_filename(folder, link, NULL));
        g_ptr_array_add(places, g_build_filename(folder, ".debug", link, NULL));
        g_ptr_array_add(places, g_build_filename(DEBUG_ROOT, folder, link, NULL));
    }
    g_ptr_array_add(places, NULL);
    return (GStrv)g_ptr_array_free(places, false);
}
