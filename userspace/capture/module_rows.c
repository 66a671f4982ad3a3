/* Keeps the unwind rows of the loaded modules in BPF's tables, as far as those have room. */
#include "capture/collector_state.h"
#include "runtime/runtime.h"

static void on_module_loaded(Module *module, void *context)
{
    Collector *collector = context;
    if (module->state == MODULE_READY &&
        !unwind_tables_add_module(collector->services.tables, module)) {
        g_queue_push_tail(&collector->unplaced_modules, module);
        rare_warnings_add(&collector->services.warnings,
                          "the unwind tables are full: stacks end at files that do not fit, until "
                          "others are dropped");
    }
    collector->modules_have_changed = true;
}

static void on_module_warning(const char *text, void *context)
{
    rare_warnings_add(&((Collector *)context)->services.warnings, text);
}

static void place_waiting_rows(Collector *collector)
{
    for (guint left = collector->unplaced_modules.length; left > 0; left--) {
        Module *module = g_queue_pop_head(&collector->unplaced_modules);
        if (unwind_tables_add_module(collector->services.tables, module))
            collector->modules_have_changed = true;
        else
            g_queue_push_tail(&collector->unplaced_modules, module);
    }
}

/* Whether dropping the modules unused since then would make room for one that is in use. */
static bool unused_rows_are_in_the_way(const Collector *collector, uint64_t since_ns)
{
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(struct arena_span));
    uint32_t room = unwind_tables_room_without(collector->services.tables, spans);
    module_cache_list_unused_rows(collector->services.modules, since_ns, spans);
    uint32_t more_room = unwind_tables_room_without(collector->services.tables, spans);
    for (const GList *link = collector->unplaced_modules.head; link; link = link->next) {
        const Module *module = link->data;
        guint count = module->digest->rows->len;
        if (module->used_ns >= since_ns && count > room && count <= more_room)
            return true;
    }
    return false;
}

static void on_module_dropped(Module *module, void *context)
{
    Collector *collector = context;
    g_queue_remove(&collector->unplaced_modules, module);
    unwind_tables_drop_module(collector->services.tables, module);
    native_frames_forget_module(collector->symbolizer->naming.native, module);
}

ModuleHooks module_rows_hooks(Collector *collector)
{
    return (ModuleHooks){on_module_loaded, on_module_dropped, on_module_warning, collector};
}

void module_rows_sweep(Collector *collector, uint64_t now_ns)
{
    if (collector->unplaced_modules.length && unused_rows_are_in_the_way(collector, now_ns))
        module_cache_drop_unused(collector->services.modules, now_ns);
    module_cache_sweep(collector->services.modules, now_ns);
    place_waiting_rows(collector);
}
