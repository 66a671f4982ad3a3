#include "runtime/hotspot/jvm.h"

#include "bpf/records.h"

#include <stdio.h>
#include <string.h>

#define MAX_FLAGS 4096
#define MAX_COUNTERS 4096
#define FLAG_ORIGIN_MASK 0xf /* these bits say who set a flag, and are 0 if nobody did */
#define HOTSPOT_VERSION_OF_JDK8 25

/* The sweeper frees compiled code. Later releases leave that to the garbage collector. */
#define FIRST_TO_SWEEP_WITHOUT_SAFEPOINTS 12
#define FIRST_WITHOUT_SWEEPER 20

bool jvm_parse_release(const char *release, bool has_old_numbering, JvmFacts *facts)
{
    int numbers[3] = {0};
    if (!release || sscanf(release, "%9d.%9d.%9d", &numbers[0], &numbers[1], &numbers[2]) < 1)
        return false;
    if (has_old_numbering) {
        facts->feature = numbers[0] - HOTSPOT_VERSION_OF_JDK8 + 8;
        facts->update = numbers[1];
        g_snprintf(facts->version, sizeof facts->version, "%du%d", facts->feature, facts->update);
        return true;
    }
    facts->feature = numbers[0];
    facts->update = numbers[2];
    g_strlcpy(facts->version, release,
              MIN(strspn(release, "0123456789.") + 1, sizeof facts->version));
    return true;
}

bool jvm_flag_is_default(const Jvm *jvm, uint64_t flag)
{
    return !(vm_read(jvm->memory, flag, jvm->layout.flag_origin) & FLAG_ORIGIN_MASK);
}

/* As the JVM judges it: from JAVA_TOOL_OPTIONS, the flag does not stop the warning. */
static FlagSource find_source(const Jvm *jvm, uint64_t flag)
{
    if (vm_read(jvm->memory, flag, jvm->layout.flag_origin) & jvm->layout.flag_on_command_line)
        return FLAG_ON_COMMAND_LINE;
    return jvm_flag_is_default(jvm, flag) ? FLAG_BY_DEFAULT : FLAG_FROM_ELSEWHERE;
}

/* Returns false if the flags cannot be read. */
static bool read_flags(Jvm *jvm, HeapFlags *heap)
{
    const HotspotLayout *layout = &jvm->layout;
    JvmFacts *facts = &jvm->facts;
    bool found = false;
    bool enables_jvmci = false;
    bool compiles_by_jvmci = false;
    facts->dynamic_agent_loading = true;
    const struct {
        const char *name;
        bool *value;
    } wanted[] = {
        {"DisableAttachMechanism", &facts->disable_attach_mechanism},
        {"ReduceSignalUsage", &facts->reduce_signal_usage},
        {"StartAttachListener", &facts->start_attach_listener},
        {"EnableDynamicAgentLoading", &facts->dynamic_agent_loading},
        {"EnableJVMCI", &enables_jvmci},
        {"UseJVMCICompiler", &compiles_by_jvmci},
        {"UseCompressedOops", &heap->has_narrow_references},
        {"UseCompressedClassPointers", &heap->has_narrow_classes},
        {"UseCompactObjectHeaders", &heap->has_compact_headers},
        {"UseShenandoahGC", &heap->uses_shenandoah},
        {"UseZGC", &heap->uses_z},
        {"ZGenerational", &heap->z_has_generations},
    };

    uint64_t flag = vm_read(jvm->memory, 0, layout->flags);
    uint64_t count = vm_read_at_most(jvm->memory, 0, layout->flag_count, MAX_FLAGS);
    for (uint64_t i = 0; i < count; i++, flag += layout->flag_size) {
        g_autofree char *name =
            memory_string(jvm->memory, vm_read(jvm->memory, flag, layout->flag_name));
        bool *value = NULL;
        for (size_t each = 0; name && each < G_N_ELEMENTS(wanted); each++)
            value = g_str_equal(name, wanted[each].name) ? wanted[each].value : value;
        if (value)
            *value = memory_number(jvm->memory, vm_read(jvm->memory, flag, layout->flag_value), 1);
        found |= value == &facts->disable_attach_mechanism;
        if (value == &facts->dynamic_agent_loading)
            facts->dynamic_agent_loading_source = find_source(jvm, flag);
        if (g_strcmp0(name, POSITIONS_FLAG) == 0)
            jvm->positions_flag = flag;
    }
    jvm->may_use_jvmci = !found || enables_jvmci || compiles_by_jvmci;
    return found;
}

/* The address of one of the counters that jstat shows, or 0. */
static uint64_t find_counter(const Jvm *jvm, const char *wanted)
{
    const HotspotLayout *layout = &jvm->layout;
    uint64_t start = vm_read(jvm->memory, 0, layout->counters_start);
    uint64_t end = vm_read(jvm->memory, 0, layout->counters_top);
    uint64_t counter = start + vm_read(jvm->memory, start, layout->first_counter);
    for (int i = 0; i < MAX_COUNTERS && counter < end; i++) {
        g_autofree char *name = memory_string(
            jvm->memory, counter + vm_read(jvm->memory, counter, layout->counter_name));
        if (g_strcmp0(name, wanted) == 0)
            return counter + vm_read(jvm->memory, counter, layout->counter_data);
        counter += vm_read(jvm->memory, counter, layout->counter_length);
    }
    return 0;
}

static bool keeps_code_in_epoch(const HotspotLayout *layout)
{
    return layout->feature_release < FIRST_TO_SWEEP_WITHOUT_SAFEPOINTS ||
           layout->feature_release >= FIRST_WITHOUT_SWEEPER;
}

static JvmState inspect(Jvm *jvm, GVariant *exports, uint64_t bias, GError **error)
{
    HotspotLayout *layout = &jvm->layout;
    /*
     * The tables are filled in while libjvm is loaded, and the code cache while the JVM is created.
     * Both are complete when it starts its second thread.
     */
    g_autoptr(GError) incomplete = NULL;
    hotspot_layout_read(layout, jvm->memory, exports, bias, &incomplete);
    if (vm_read(jvm->memory, 0, layout->thread_count) < 2)
        return JVM_STARTING;

    g_autofree char *release = memory_string(jvm->memory, vm_read(jvm->memory, 0, layout->release));
    bool has_version = jvm_parse_release(release, !layout->security_version.size, &jvm->facts);
    layout->feature_release = jvm->facts.feature;
    if (incomplete || !has_version) {
        fail(error, "%s", incomplete ? incomplete->message : "its version cannot be read");
        return JVM_UNSUPPORTED;
    }
    if (!jvm_fill_entry(jvm, error))
        return JVM_UNSUPPORTED;

    /* The count of safepoints grows before all threads have stopped; this time grows after. */
    jvm->entry.safepoint_counter = find_counter(jvm, "sun.rt.safepointSyncTime");
    jvm->entry.keeps_code_in_epoch = keeps_code_in_epoch(layout);
    jvm->unload_counter = find_counter(jvm, "java.cls.unloadedClasses");
    HeapFlags heap = {0};
    jvm->facts.known = read_flags(jvm, &heap);
    jvm_describe_objects(jvm, &heap);
    return JVM_READY;
}

JvmState jvm_inspect(Jvm *jvm, GVariant *exports, uint64_t bias, GError **error)
{
    if (g_variant_n_children(exports) == 0) {
        fail(error, "it is not a HotSpot JVM");
        return JVM_UNSUPPORTED;
    }
    memory_begin_snapshot(jvm->memory, MAX_SNAPSHOT_BLOCK_BYTES);
    JvmState state = inspect(jvm, exports, bias, error);
    memory_end_snapshot(jvm->memory);
    return state;
}

GArray *jvm_list_threads(const Jvm *jvm, size_t limit)
{
    const HotspotLayout *layout = &jvm->layout;
    GArray *threads = g_array_new(false, false, sizeof(uint64_t));
    if (layout->thread_array.size) {
        uint64_t list = vm_read(jvm->memory, 0, layout->thread_array);
        g_array_set_size(threads,
                         vm_read_at_most(jvm->memory, list, layout->thread_array_length, limit));
        uint64_t data = vm_read(jvm->memory, list, layout->thread_array_data);
        /* The JVM frees a list soon after it has made the next. */
        bool is_read = memory_read(jvm->memory, data, threads->data, threads->len * WORD) &&
                       vm_read(jvm->memory, 0, layout->thread_array) == list;
        return is_read ? threads : g_array_set_size(threads, 0);
    }
    for (uint64_t thread = vm_read(jvm->memory, 0, layout->first_thread);
         thread && threads->len < limit; thread = vm_read(jvm->memory, thread, layout->next_thread))
        g_array_append_val(threads, thread);
    return threads;
}

uint32_t jvm_thread_own_tid(const Jvm *jvm, uint64_t thread)
{
    uint64_t os_thread = vm_read(jvm->memory, thread, jvm->layout.os_thread);
    return vm_read(jvm->memory, os_thread, jvm->layout.own_tid);
}

static bool reads_zero(const Jvm *jvm, uint64_t address, size_t size)
{
    uint32_t number = 0;
    return address && memory_read(jvm->memory, address, &number, MIN(size, sizeof number)) &&
           number == 0;
}

static bool has_never_collected(const Jvm *jvm)
{
    const HotspotLayout *layout = &jvm->layout;
    uint64_t heap = vm_read(jvm->memory, 0, layout->collected_heap);
    return heap && reads_zero(jvm, heap + layout->collection_count.place, sizeof(uint32_t));
}

static bool is_still_in(const Jvm *jvm, uint32_t epoch)
{
    uint32_t count = 0;
    return (epoch & EPOCH_COUNTED) &&
           memory_read(jvm->memory, jvm->entry.safepoint_counter, &count, sizeof count) &&
           (count | EPOCH_COUNTED) == epoch;
}

bool jvm_count_unloaded_classes(const Jvm *jvm, uint64_t *count)
{
    *count = 0;
    return jvm->unload_counter &&
           memory_read(jvm->memory, jvm->unload_counter, count, sizeof(uint32_t)) &&
           reads_zero(jvm, jvm->layout.can_redefine.place, sizeof(bool));
}

/* Only after a collection are methods freed: those of an unloaded class, or of a redefined one. */
bool jvm_has_kept_methods_since(const Jvm *jvm, uint32_t epoch)
{
    if (epoch != EPOCH_OF_NEW_JVM)
        return epoch == EPOCH_OF_STILL_THREAD || is_still_in(jvm, epoch);
    uint64_t unloaded = 0;
    return (jvm_count_unloaded_classes(jvm, &unloaded) && unloaded == 0) ||
           has_never_collected(jvm);
}

bool jvm_has_kept_code_since(const Jvm *jvm, uint32_t epoch)
{
    if (epoch == EPOCH_OF_STILL_THREAD)
        return true;
    if (epoch == EPOCH_OF_NEW_JVM && jvm->layout.feature_release >= FIRST_WITHOUT_SWEEPER)
        return has_never_collected(jvm);
    return keeps_code_in_epoch(&jvm->layout) && is_still_in(jvm, epoch);
}
