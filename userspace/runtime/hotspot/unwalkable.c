#include "runtime/hotspot/unwalkable.h"

#include "runtime/hotspot/vm_tables.h"

#include <string.h>

const UnwalkableWords *unwalkable_words(UnwalkableKind kind)
{
    static const UnwalkableWords words[UNWALKABLE_KIND_COUNT] = {
        [UNWALKABLE_OTHER] = {"other", NULL, NULL},
        [UNWALKABLE_OPENJ9] = {"openj9", "OpenJ9", "it is OpenJ9, and not HotSpot"},
        [UNWALKABLE_ZERO] = {"zero", "Zero", "it is HotSpot's Zero VM"},
        [UNWALKABLE_32_BIT] = {"32_bit", "32-bit", "it is a 32-bit JVM"},
    };
    return &words[kind];
}

UnwalkableKind unwalkable_kind_by_files(Guard *guard, int proc_fd)
{
    g_autoptr(Mappings) mappings = mappings_read(guard, proc_fd);
    if (!mappings || !mappings->len)
        return UNWALKABLE_OTHER;
    for (guint i = 0; i < mappings->len; i++) {
        if (g_str_has_prefix(mapping_file_name(mappings_at(mappings, i)), "libj9vm"))
            return UNWALKABLE_OPENJ9;
    }
    /* A 64-bit program has at least its loader above 4 GB. */
    bool is_low = mappings_at(mappings, mappings->len - 1)->start <= UINT32_MAX;
    return is_low ? UNWALKABLE_32_BIT : UNWALKABLE_OTHER;
}

bool unwalkable_is_zero(Memory *memory, GVariant *exports, uint64_t bias)
{
    if (g_variant_n_children(exports) == 0)
        return false;
    memory_begin_snapshot(memory, MAX_SNAPSHOT_BLOCK_BYTES);
    g_autoptr(VmTables) tables = vm_tables_read(memory, exports, bias);
    memory_end_snapshot(memory);
    VmField field = vm_tables_field(tables, "Abstract_VM_Version::_s_internal_vm_info_string");
    char start[48] = {0}; /* of "OpenJDK 64-Bit Zero VM (17.0.19+10) for linux-amd64 JRE ..." */
    return memory_read(memory, vm_read(memory, 0, field), start, sizeof start - 1) &&
           strstr(start, " Zero VM");
}
