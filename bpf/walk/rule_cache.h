/* A direct-mapped cache from a process and an address to the rule for the frame there. */
#pragma once

#include "bpf/walk/state.h"

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ULL

WALK_INLINE struct cached_rule *slot_for(struct walk *walk, __u64 address)
{
    __u64 hash = (address + ((__u64)walk->process.generation << 32)) * GOLDEN_RATIO;
    return rule_cache_slot(walk, hash);
}

WALK_INLINE __u64 rule_checksum(__u64 address, const union rule_words *rule)
{
    return ((address * GOLDEN_RATIO + rule->words[0]) * GOLDEN_RATIO) ^ rule->words[1];
}

/* On a hit, the rule is in walk->found. */
WALK_INLINE bool recall_rule(struct walk *walk, __u64 address)
{
    const volatile struct cached_rule *entry = slot_for(walk, address);
    if (!entry || entry->address != address)
        return false;
    walk->found.words[0] = entry->words[0];
    walk->found.words[1] = entry->words[1];
    return entry->checksum == rule_checksum(address, &walk->found) &&
           walk->found.rule.generation == walk->process.generation;
}

WALK_INLINE void remember_rule(struct walk *walk, __u64 address)
{
    struct cached_rule *entry = slot_for(walk, address);
    if (!entry)
        return;
    walk->found.rule.generation = walk->process.generation;
    entry->address = address;
    entry->words[0] = walk->found.words[0];
    entry->words[1] = walk->found.words[1];
    entry->checksum = rule_checksum(address, &walk->found);
}
