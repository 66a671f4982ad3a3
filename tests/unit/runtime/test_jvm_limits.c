/* Each limit on what is read of a JVM's memory, on a model JVM in this process. */

#include "runtime/hotspot/code_listing.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/nmethod.h"
#include "tests/fuzz/model/jvm.h"

#include <criterion/criterion.h>
#include <fcntl.h>

#define SCOPE_BYTES 8

/* Offsets in a blob have 32 bits, so what a test enlarges must be near the model. */
static struct {
    ModelJvm model;
    _Alignas(uint64_t) uint8_t room[17 << 20];
} image;

static ModelData *const data = &image.model.data;
static CodeBlob *const blob = &image.model.data.blocks[BLOCK_NMETHOD].blob;
static Jvm jvm;

static void set_up(void)
{
    jvm.memory = memory_from_fd(open("/proc/self/mem", O_RDONLY | O_CLOEXEC));
    model_fill_data(&image.model, (uint64_t)&image, 17);
    model_fill_tables(&image.model, (uint64_t)&image, 17);
}

TestSuite(jvm_limits, .init = set_up);

static JvmState inspect(void)
{
    GVariantBuilder builder = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a{st}"));
#define ADD_EXPORT(name, value)                                                                    \
    g_variant_builder_add(&builder, "{st}", "gHotSpotVM" #name, &image.model.exports.name);
    MODEL_EXPORTS(ADD_EXPORT)
    g_autoptr(GVariant) exports = g_variant_ref_sink(g_variant_builder_end(&builder));
    jvm = (Jvm){.memory = jvm.memory};
    return jvm_inspect(&jvm, exports, 0, NULL);
}

/* Fills the room with `count` items: copies of `filler`, and then `last`. Returns their address. */
static uint64_t lay_out(size_t count, const void *filler, const void *last, size_t size)
{
    for (size_t i = 0; i < count; i++)
        memcpy(image.room + i * size, i + 1 < count ? filler : last, size);
    return (uint64_t)image.room;
}

Test(jvm_limits, rows_of_a_table)
{
    const NumberRow *constants = image.model.constants;
    for (unsigned excess = 0; excess <= 1; excess++) {
        image.model.exports.IntConstants =
            lay_out(8192 + excess, &constants[1], &constants[0], sizeof *constants);
        cr_assert_eq(inspect(), JVM_READY);
        cr_assert_eq(jvm.layout.has_line_table, !excess);
    }
}

Test(jvm_limits, rows_of_the_table_of_members)
{
    FieldRow *rows = (FieldRow *)image.room;
    size_t count = 0;
    while (image.model.fields[count].owner)
        count++;
    image.model.exports.Structs = (uint64_t)rows;
    for (unsigned excess = 0; excess <= 1; excess++) {
        for (size_t i = 0, fillers = 8192 + excess - count; i < fillers + count; i++)
            rows[i] = image.model.fields[i - MIN(i, fillers)];
        cr_assert_eq(inspect(), JVM_READY);
        cr_assert_eq(jvm.layout.counter_data.size > 0, !excess); /* the last */
    }
}

Test(jvm_limits, flags)
{
    for (unsigned excess = 0; excess <= 1; excess++) {
        data->flag_count = 4096 + excess;
        data->flags_address = lay_out(data->flag_count, &data->flags[1], data->flags, sizeof(Flag));
        cr_assert_eq(inspect(), JVM_READY);
        cr_assert_eq(jvm.facts.known, !excess);
    }
}

Test(jvm_limits, counters)
{
    data->counters_top = UINT64_MAX;
    for (unsigned excess = 0; excess <= 1; excess++) {
        data->first_counter =
            (int32_t)(lay_out(4096 + excess, data->counters, &data->counters[1], sizeof(Counter)) -
                      data->counters_start);
        cr_assert_eq(inspect(), JVM_READY);
        cr_assert_eq(jvm.entry.safepoint_counter != 0, !excess);
    }
}

Test(jvm_limits, parts_of_the_interpreter)
{
    const Codelet *codelets = (Codelet *)data->blocks[BLOCK_INTERPRETER].code;
    data->stub_queue.length = INT32_MAX;
    for (unsigned excess = 0; excess <= 1; excess++) {
        data->stub_queue.data = lay_out(1024 + excess, &codelets[1], codelets, sizeof *codelets);
        cr_assert_eq(inspect(), excess ? JVM_UNSUPPORTED : JVM_READY);
    }
}

Test(jvm_limits, a_string)
{
    data->release = (uint64_t)image.room;
    for (unsigned excess = 0; excess <= 1; excess++) {
        g_snprintf((char *)image.room, sizeof image.room, "%-*s", 255 + excess, "17");
        cr_assert_eq(inspect(), excess ? JVM_UNSUPPORTED : JVM_READY);
    }
}

Test(jvm_limits, the_name_of_a_class)
{
    cr_assert_eq(inspect(), JVM_READY);
    data->klass.name = (uint64_t)memset(image.room, 'C', 2048);
    for (unsigned excess = 0; excess <= 1; excess++) {
        ((JavaSymbol *)image.room)->length = 1024 + excess;
        g_autoptr(JavaMethod) method = method_read(&jvm, (uint64_t)data->methods);
        cr_assert_eq(strstr(method->name, "C\u2026.") != NULL, excess);
    }
}

Test(jvm_limits, positions_of_a_compiled_method)
{
    cr_assert_eq(inspect(), JVM_READY);
    blob->pcs_offset = (int32_t)(image.room - (uint8_t *)blob);
    for (int excess = 0; excess <= 1; excess++) {
        blob->dependencies_offset = blob->pcs_offset + (4 << 20) + excess;
        g_autoptr(Nmethod) nmethod = nmethod_read(&jvm, (uint64_t)blob, blob->compile_id);
        cr_assert_eq(nmethod != NULL, !excess);
    }
}

/* As in HotSpot's compressed streams. Returns its end. */
static uint8_t *put_number(uint8_t *to, uint32_t number)
{
    for (; number >= 192; number = (number - 192) / 64)
        *to++ = 192 + (number - 192) % 64;
    *to = number;
    return to + 1;
}

Test(jvm_limits, depth_of_inlining)
{
    cr_assert_eq(inspect(), JVM_READY);
    blob->scopes_begin = (uint64_t)image.room;
    for (uint32_t parent = 0; parent <= 256; parent++)
        *put_number(image.room + SCOPE_BYTES * (parent + 1), SCOPE_BYTES * parent) = 1;
    for (int excess = 0; excess <= 1; excess++) {
        data->pc_descs[1].scope = SCOPE_BYTES * (256 + excess);
        g_autoptr(Nmethod) nmethod = nmethod_read(&jvm, (uint64_t)blob, blob->compile_id);
        g_autoptr(GArray) scopes =
            nmethod_scopes(nmethod, RAW_COMPILED_CALL, blob->code_begin + NMETHOD_POLL, &(bool){0});
        cr_assert_eq(scopes ? scopes->len : 0, excess ? 0 : 256);
    }
}

Test(jvm_limits, blocks_for_a_perf_map)
{
    cr_assert_eq(inspect(), JVM_READY);
    jvm.entry.segment_bits = 4;
    for (unsigned excess = 0; excess <= 1; excess++) {
        size_t free_blocks = (1 << 19) - 1 + excess;
        const HeapBlock free_block = {.length = 1};
        uint64_t start = lay_out(free_blocks, &free_block, &free_block, sizeof free_block);
        Block *last = (Block *)(image.room + free_blocks * sizeof free_block);
        *last = data->blocks[BLOCK_VTABLE];
        last->header.length = sizeof *last / sizeof free_block;
        last->blob.code_begin = (uint64_t)last->code;
        uint8_t *segment_map = memset(last + 1, 0, free_blocks + 1);
        memset(segment_map + free_blocks + 1, 1, sizeof *last / sizeof free_block);
        jvm.entry.heaps[0].reserved = (struct address_range){start, (uint64_t)(last + 1)};
        jvm.entry.heaps[0].segment_map = (uint64_t)segment_map;
        memory_begin_snapshot(jvm.memory, MAX_SNAPSHOT_BLOCK_BYTES); /* which saves seconds */
        g_autoptr(PerfMap) map = code_cache_list(&jvm);
        memory_end_snapshot(jvm.memory);
        cr_assert_eq(perf_map_line_count(map), !excess);
    }
}

Test(jvm_limits, a_block_that_changes_under_the_listing_hides_no_other)
{
    cr_assert_eq(inspect(), JVM_READY);
    data->blocks[BLOCK_NMETHOD].header = (HeapBlock){0};
    g_autoptr(PerfMap) map = code_cache_list(&jvm);
    cr_assert_eq(perf_map_line_count(map), BLOCK_COUNT - 1);
}

Test(jvm_limits, a_header_whose_code_leaves_its_block_gets_no_line)
{
    cr_assert_eq(inspect(), JVM_READY);
    data->blocks[BLOCK_ADAPTER].blob.data_offset++;
    data->blocks[BLOCK_VTABLE].blob.code_begin = (uint64_t)data->blocks;
    g_autoptr(PerfMap) map = code_cache_list(&jvm);
    g_autoptr(GString) text = perf_map_format_current(map);
    cr_assert_eq(perf_map_line_count(map), BLOCK_COUNT - 2, "%s", text->str);
    cr_assert_not_null(strstr(text->str, " Shop."), "%s", text->str);
}

Test(jvm_limits, an_address_leads_to_its_blob_while_that_is_in_use)
{
    cr_assert_eq(inspect(), JVM_READY);
    uint64_t offset = 0;
    uint64_t in_method = (uint64_t)&data->blocks[BLOCK_NMETHOD].code[NMETHOD_TRAMPOLINE];
    g_autofree char *method = code_cache_locate(&jvm, in_method, &offset);
    cr_assert(g_str_has_prefix(method, "the JVM's code of Shop."), "%s", method);
    cr_assert_eq(offset, NMETHOD_TRAMPOLINE);
    g_autofree char *stub =
        code_cache_locate(&jvm, (uint64_t)data->blocks[BLOCK_VTABLE].code, &offset);
    cr_assert_str_eq(stub, "the JVM's code of [stub] vtable chunks");

    data->blocks[BLOCK_NMETHOD].header = (HeapBlock){0};
    cr_assert_null(code_cache_locate(&jvm, in_method, &offset));
    cr_assert_null(code_cache_locate(&jvm, (uint64_t)&jvm, &offset));
}
