/*
 * HotSpot keeps a list of StubCodeDesc, newest first, and exports no way to it. But the linker puts
 * its head near the variables of StubRoutines, and only the true list leads to the call stub.
 */

#include "runtime/hotspot/stubs.h"

#include "arch/registers.h"

#include <string.h>

#define MAX_STUBS 1024      /* a JVM has about 150 */
#define SEARCHED_WORDS 8192 /* on each side; the head was up to 2,000 away on JDK 8 to 28 */
#define MAX_SEARCH_READS 8192

Stubs stubs_of(const Jvm *jvm)
{
    return (Stubs){.jvm = jvm, .list = g_array_new(false, false, sizeof(Stub))};
}

void stubs_clear(Stubs *stubs)
{
    g_array_unref(stubs->list);
}

static bool is_within(struct address_range range, uint64_t address)
{
    return address >= range.start && address < range.end;
}

/* Adds the stub that is described there. Returns the next description's address, or 0. */
static uint64_t read_description(Stubs *stubs, uint64_t address)
{
    struct {
        uint64_t next, group, name;
        uint64_t bounds[3]; /* on JDK 8, a number comes before the start and the end */
    } words;
    struct address_range code_cache = stubs->jvm->entry.code_cache;
    if (--stubs->reads_left < 0 ||
        !memory_read(stubs->jvm->memory, address, &words, sizeof words)) {
        stubs->head = 0;
        return 0;
    }
    const uint64_t *bounds = words.bounds + (stubs->jvm->layout.feature_release <= 8);
    if (!is_within(code_cache, bounds[0]))
        return 0;
    Stub stub = {{bounds[0], bounds[1]}, words.name};
    g_array_append_val(stubs->list, stub);
    stubs->head = stub.code.end ? stubs->head : 0;
    return words.next;
}

static void read_list(Stubs *stubs, uint64_t head)
{
    g_array_set_size(stubs->list, 0);
    stubs->head = head;
    for (uint64_t next = head; next && stubs->list->len < MAX_STUBS;)
        next = read_description(stubs, next);
}

static const Stub *find_in_list(const Stubs *stubs, uint64_t address)
{
    for (guint i = 0; i < stubs->list->len; i++) {
        const Stub *stub = &g_array_index(stubs->list, Stub, i);
        if (is_within(stub->code, address))
            return stub;
    }
    return NULL;
}

/* Other objects, such as a code heap, have bounds around that address too. */
static bool lists_call_stub(const Stubs *stubs)
{
    const Stub *stub = find_in_list(stubs, stubs->jvm->entry.call_stub_return);
    g_autofree char *name = stub ? stub_name(stubs->jvm, stub->name, BLOB_STUB) : NULL;
    return g_strcmp0(name, "call_stub") == 0;
}

static void search_for_head(Stubs *stubs)
{
    const Jvm *jvm = stubs->jvm;
    stubs->reads_left = MAX_SEARCH_READS;
    for (int i = 1; i < 2 * SEARCHED_WORDS && stubs->reads_left > 0; i++) {
        int64_t words = i % 2 ? -(i + 1) / 2 : i / 2;
        uint64_t address = jvm->layout.call_stub_return.place + words * WORD;
        uint64_t head = memory_pointer(jvm->memory, address);
        if (head % WORD || is_within(jvm->entry.code_cache, head))
            continue;
        read_list(stubs, head);
        if (lists_call_stub(stubs)) {
            stubs->head_address = address;
            return;
        }
    }
    read_list(stubs, 0);
}

/* A JVM makes its compilers' intrinsics a moment after it has started. */
const GArray *stubs_list(Stubs *stubs)
{
    Memory *memory = stubs->jvm->memory;
    if (!stubs->has_searched) {
        memory_begin_snapshot(memory, MAX_SNAPSHOT_BLOCK_BYTES);
        search_for_head(stubs);
        memory_end_snapshot(memory);
        stubs->has_searched = !memory_is_paused(memory);
    }
    uint64_t head = stubs->head_address ? memory_pointer(memory, stubs->head_address) : 0;
    if (head && head != stubs->head) {
        stubs->reads_left = MAX_STUBS;
        read_list(stubs, head);
    }
    return stubs->list;
}

const Stub *stubs_find(Stubs *stubs, uint64_t address)
{
    const Stub *stub = find_in_list(stubs, address);
    if (stub)
        return stub;
    stubs_list(stubs);
    return find_in_list(stubs, address);
}

/* What JDK 26 and 27 put around a stub's name. */
static const struct {
    const char *before, *after;
} DECORATIONS[] = {
    {"Stub Generator ", "_stub"},
    {"", "_stub (stub gen)"},
};

char *stub_name(const Jvm *jvm, uint64_t name, enum blob_kind kind)
{
    if (kind == BLOB_ADAPTER) /* an AOT cache names each by its signature */
        return g_strdup("I2C/C2I adapters");
    g_autofree char *text = memory_string(jvm->memory, name);
    for (size_t i = 0; text && i < G_N_ELEMENTS(DECORATIONS); i++) {
        const char *before = DECORATIONS[i].before;
        const char *rest = g_str_has_prefix(text, before) ? text + strlen(before) : "";
        if (g_str_has_suffix(rest, DECORATIONS[i].after))
            return g_strndup(rest, strlen(rest) - strlen(DECORATIONS[i].after));
    }
    return g_steal_pointer(&text);
}
