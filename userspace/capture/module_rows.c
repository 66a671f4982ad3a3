#include "capture/module_rows.h"

static void on_module_loaded(Module *module, void *context)
{
    ModuleRows *rows = context;
    if (module->state == MODULE_READY &&
        !unwind_tables_add_module(rows->services->tables, module)) {
        g_queue_push_tail(&rows->unplaced, module);
        rare_warnings_add(&rows->services->warnings,
                          "the unwind tables are full: stacks end at files that do not fit, until "
                          "others are dropped");
    }
    rows->have_changed = true;
}

static void on_module_warning(const char *text, void *context)
{
    rare_warnings_add(&((ModuleRows *)context)->services->warnings, text);
}

static void place_waiting_rows(ModuleRows *rows)
{
    for (guint left = rows->unplaced.length; left > 0; left--) {
        Module *module = g_queue_pop_head(&rows->unplaced);
        if (unwind_tables_add_module(rows->services->tables, module))
            rows->have_changed = true;
        else
            g_queue_push_tail(&rows->unplaced, module);
    }
}

/* Whether dropping the modules unused since then would make room for one that is in use. */
static bool unused_rows_are_in_the_way(const ModuleRows *rows, uint64_t since_ns)
{
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(struct arena_span));
    uint32_t room = unwind_tables_room_without(rows->services->tables, spans);
    module_cache_list_unused_rows(rows->services->modules, since_ns, spans);
    uint32_t more_room = unwind_tables_room_without(rows->services->tables, spans);
    for (const GList *link = rows->unplaced.head; link; link = link->next) {
        const Module *module = link->data;
        guint count = module->digest->rows->len;
        if (module->used_ns >= since_ns && count > room && count <= more_room)
            return true;
    }
    return false;
}

static void on_module_dropped(Module *module, void *context)
{
    ModuleRows *rows = context;
    g_queue_remove(&rows->unplaced, module);
    unwind_tables_drop_module(rows->services->tables, module);
    symbolizer_forget_module(rows->symbolizer, module);
}

ModuleHooks module_rows_hooks(ModuleRows *rows)
{
    return (ModuleHooks){on_module_loaded, on_module_dropped, on_module_warning, rows};
}

void module_rows_sweep(ModuleRows *rows, uint64_t now_ns)
{
    if (rows->unplaced.length && unused_rows_are_in_the_way(rows, now_ns))
        module_cache_drop_unused(rows->services->modules, now_ns);
    module_cache_sweep(rows->services->modules, now_ns);
    place_waiting_rows(rows);
}
