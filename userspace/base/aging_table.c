/* Each Java frame of each sample is looked up here, so a hit touches one slot and nothing else. */

#include "base/aging_table.h"

#include "base/hash.h"

#define BYTES_PER_ENTRY 64 /* of the slots and the allocator */
#define MIN_SLOT_BITS 6

typedef struct {
    uint64_t key;
    void *value;  /* NULL if the slot is free */
    bool is_used; /* in this round; if not, it is removed when the round ends */
} Slot;

struct AgingTable {
    const AgingRules *rules;
    Slot *slots; /* at most half are taken */
    unsigned slot_bits;
    size_t entries;
    size_t used_bytes;
    uint64_t round_end_ns;
};

static size_t slot_count(const AgingTable *table)
{
    return (size_t)1 << table->slot_bits;
}

static size_t home_of(const AgingTable *table, uint64_t key)
{
    return hash_number(key ^ key >> 29, table->slot_bits);
}

/* The one that holds the key, or the free one where it belongs. */
static Slot *find_slot(const AgingTable *table, uint64_t key)
{
    size_t index = home_of(table, key);
    while (table->slots[index].value && table->slots[index].key != key)
        index = (index + 1) & (slot_count(table) - 1);
    return &table->slots[index];
}

/* Moves the entries to slots with room for at least one more. */
static void rebuild(AgingTable *table)
{
    g_autofree Slot *old = table->slots;
    size_t old_count = old ? slot_count(table) : 0;
    table->slot_bits = MAX(MIN_SLOT_BITS, g_bit_storage(2 * table->entries));
    table->slots = g_new0(Slot, slot_count(table));
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].value)
            *find_slot(table, old[i].key) = old[i];
    }
}

AgingTable *aging_table_new(const AgingRules *rules)
{
    AgingTable *table = g_new(AgingTable, 1);
    *table = (AgingTable){.rules = rules};
    rebuild(table);
    return table;
}

void aging_table_free(AgingTable *table)
{
    aging_table_empty(table);
    g_free(table->slots);
    g_free(table);
}

static void end_round(AgingTable *table)
{
    for (Slot *slot = table->slots; slot < table->slots + slot_count(table); slot++) {
        if (slot->value && !slot->is_used) {
            table->rules->free_value(g_steal_pointer(&slot->value));
            table->entries--;
        }
        slot->is_used = false;
    }
    table->used_bytes = 0;
    rebuild(table);
}

void aging_table_empty(AgingTable *table)
{
    end_round(table);
    end_round(table);
}

static bool is_round_full(const AgingTable *table)
{
    return table->used_bytes >= table->rules->round_bytes;
}

static void use(AgingTable *table, Slot *slot)
{
    slot->is_used = true;
    table->used_bytes += BYTES_PER_ENTRY + table->rules->size_of(slot->value);
}

void *aging_table_find(AgingTable *table, uint64_t key)
{
    Slot *slot = find_slot(table, key);
    if (slot->value && !slot->is_used && !is_round_full(table))
        use(table, slot);
    return slot->value;
}

void aging_table_prefetch(const AgingTable *table, uint64_t key)
{
    __builtin_prefetch(find_slot(table, key)->value);
}

void aging_table_put(AgingTable *table, uint64_t key, void *value)
{
    if (is_round_full(table))
        end_round(table);
    if (2 * table->entries >= slot_count(table))
        rebuild(table);
    Slot *slot = find_slot(table, key);
    if (slot->value)
        table->rules->free_value(slot->value);
    else
        table->entries++;
    *slot = (Slot){.key = key, .value = value};
    use(table, slot);
}

void aging_table_age(AgingTable *table, uint64_t now_ns)
{
    if (now_ns < table->round_end_ns)
        return;
    end_round(table);
    table->round_end_ns = now_ns + table->rules->round_ns;
}
