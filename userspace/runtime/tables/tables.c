#include "runtime/tables/tables.h"

#include <bpf/bpf.h>

/* Pages that are kept for lists of mappings: without its list, a process has no stacks at all. */
#define RESERVED_PAGES 4
#define MAX_BYTES_WITH_ROWS                                                                        \
    (sizeof(uint64_t) * ARENA_PAGE_WORDS * (ARENA_MAX_PAGES - RESERVED_PAGES))

uint32_t unwind_tables_room_without(const UnwindTables *tables, const GArray *spans)
{
    return arena_room_without(tables->arena, spans, RESERVED_PAGES * ARENA_PAGE_WORDS);
}

bool unwind_tables_add_module(const UnwindTables *tables, Module *module)
{
    GArray *rows = module->digest->rows;
    if (rows->len == 0)
        return true;
    if (arena_used_bytes(tables->arena) + rows->len * sizeof(uint64_t) > MAX_BYTES_WITH_ROWS ||
        !arena_store(tables->arena, rows->data, rows->len, &module->rows.first))
        return false;
    module->rows.count = rows->len;
    g_free(g_array_steal(rows, NULL));
    return true;
}

void unwind_tables_drop_module(const UnwindTables *tables, Module *module)
{
    arena_release(tables->arena, module->rows.first, module->rows.count);
}

static void describe_mapping(const Mapping *mapping, bool jvm_is_starting, uint64_t *words)
{
    words[MAPPING_START] = mapping->start;
    words[MAPPING_END] = mapping->end;
    const Module *module = mapping->module;
    if (mapping_is_anonymous(mapping))
        words[MAPPING_ROWS] =
            jvm_is_starting || mapping_awaits_comparison(mapping) ? ROWS_PENDING : ROWS_ANONYMOUS;
    else if (!mapping_is_resolved(mapping))
        words[MAPPING_ROWS] = ROWS_PENDING;
    else if (mapping_bias(mapping, &words[MAPPING_BIAS]))
        words[MAPPING_ROWS] = (uint64_t)module->rows.count << 32 | module->rows.first;
}

bool unwind_tables_describe(const UnwindTables *tables, const ProcessLayout *layout,
                            struct process_entry *entry)
{
    guint count = layout->mappings->len;
    g_autofree uint64_t *words = g_new0(uint64_t, count * MAPPING_WORDS);
    for (guint i = 0; i < count; i++)
        describe_mapping(mappings_at(layout->mappings, i), layout->jvm_is_starting,
                         &words[i * MAPPING_WORDS]);

    unwind_tables_release(tables, entry);
    entry->generation = layout->generation;
    entry->is_jvm = layout->jvm != NULL;
    entry->generator = layout->generator;
    if (layout->java && tables->java_layouts_fd >= 0)
        bpf_map_update_elem(tables->java_layouts_fd, &entry->generation, layout->java, BPF_ANY);
    if (count && !arena_store(tables->arena, words, count * MAPPING_WORDS, &entry->mappings.first))
        return false;
    entry->mappings.count = count;
    return true;
}

void unwind_tables_release(const UnwindTables *tables, struct process_entry *entry)
{
    arena_release(tables->arena, entry->mappings.first, entry->mappings.count * MAPPING_WORDS);
    if (entry->is_jvm && tables->java_layouts_fd >= 0)
        bpf_map_delete_elem(tables->java_layouts_fd, &entry->generation);
    *entry = (struct process_entry){0};
}

bool unwind_tables_publish(const UnwindTables *tables, pid_t pid, const struct process_entry *entry,
                           const struct jvm_entry *jvm, const struct process_entry *previous)
{
    bool has_room =
        (!jvm || bpf_map_update_elem(tables->jvms_fd, &entry->generation, jvm, BPF_ANY) == 0) &&
        bpf_map_update_elem(tables->processes_fd, &pid, entry, BPF_ANY) == 0;
    if (!has_room)
        unwind_tables_withdraw(tables, pid, entry);
    __atomic_add_fetch(tables->round, 1, __ATOMIC_RELEASE);
    if (previous->is_jvm && previous->generation != entry->generation)
        bpf_map_delete_elem(tables->jvms_fd, &previous->generation);
    return has_room;
}

void unwind_tables_withdraw(const UnwindTables *tables, pid_t pid,
                            const struct process_entry *entry)
{
    bpf_map_delete_elem(tables->processes_fd, &pid);
    __atomic_add_fetch(tables->round, 1, __ATOMIC_RELEASE);
    if (entry->is_jvm)
        bpf_map_delete_elem(tables->jvms_fd, &entry->generation);
}
