#include "runtime/runtime.h"

#include "base/messages.h"

#define MAX_MENTIONS 10000

const RuntimeOps *const RUNTIMES[] = {
    &NATIVE_RUNTIME,
    &HOTSPOT_RUNTIME,
    &PERF_MAP_RUNTIME, /* after HotSpot, whose generated code it must not take for its own */
    NULL,
};

bool runtimes_need_export(const char *symbol)
{
    for (const RuntimeOps *const *ops = RUNTIMES; *ops; ops++) {
        for (size_t i = 0; i < G_N_ELEMENTS((*ops)->exports) && (*ops)->exports[i]; i++) {
            if (g_str_has_prefix(symbol, (*ops)->exports[i]))
                return true;
        }
    }
    return false;
}

bool runtimes_need_preparing(const Mappings *mappings)
{
    for (const RuntimeOps *const *ops = RUNTIMES; *ops; ops++) {
        if ((*ops)->library && find_library(mappings, (*ops)->library))
            return true;
    }
    return false;
}

void runtime_free(Runtime *runtime)
{
    if (runtime->ops->clear)
        runtime->ops->clear(runtime);
    g_free(runtime);
}

bool is_first_mention(char *key)
{
    static GHashTable *keys;
    keys = keys ?: g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (g_hash_table_size(keys) == MAX_MENTIONS) {
        g_free(key);
        return false;
    }
    bool is_first = g_hash_table_add(keys, key);
    if (g_hash_table_size(keys) == MAX_MENTIONS)
        print_verbose("the next is the last file or truncated stack to be explained");
    return is_first;
}
