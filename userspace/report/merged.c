#include "report/merged.h"

#include "base/hash.h"
#include "profile/replicas.h"
#include "report/file_stems.h"

/* No stem starts with `_`, so these files neither meet a profile's nor change its name. */
#define ALL_FILE "_all.html"
#define REPLICAS_FILE "_replicas_%s.html"

static MergedPage *page_new(MergedKind kind, const char *name)
{
    MergedPage *page = g_new(MergedPage, 1);
    *page = (MergedPage){.kind = kind, .name = g_strdup(name), .entries = g_ptr_array_new()};
    return page;
}

static void page_free(gpointer data)
{
    MergedPage *page = data;
    g_free(page->name);
    g_ptr_array_unref(page->entries);
    g_free(page->html_file);
    g_free(page);
}

static MergedPage *page_of_all(const GPtrArray *entries)
{
    MergedPage *page = page_new(MERGED_ALL, "All profiles");
    g_ptr_array_extend(page->entries, (GPtrArray *)entries, NULL, NULL);
    page->html_file = g_strdup(ALL_FILE);
    return page;
}

/* A new array that does not own its pages, some of which have one entry. */
static GPtrArray *group_replicas(const GPtrArray *entries)
{
    GPtrArray *sets = g_ptr_array_new();
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < entries->len; i++) {
        ReportEntry *entry = g_ptr_array_index(entries, i);
        g_auto(ReplicaSetId) id = replica_set_of(profile_identity(entry->first));
        if (!id.key)
            continue;
        MergedPage *set = g_hash_table_lookup(by_key, id.key);
        if (!set) {
            set = page_new(MERGED_REPLICAS, id.name);
            g_hash_table_insert(by_key, g_steal_pointer(&id.key), set);
            g_ptr_array_add(sets, set);
        }
        g_ptr_array_add(set->entries, entry);
    }
    return sets;
}

static char *claim_file(FileStems *stems, const MergedPage *set)
{
    g_autoptr(GString) name = g_string_new(set->name);
    g_string_replace(name, "-*", "", 0);
    g_string_replace(name, "_*", "", 0);
    g_autofree char *stem = file_stems_claim(stems, name->str);
    return g_strdup_printf(REPLICAS_FILE, stem);
}

GPtrArray *merged_pages_new(const GPtrArray *entries)
{
    GPtrArray *pages = g_ptr_array_new_with_free_func(page_free);
    if (entries->len > 1)
        g_ptr_array_add(pages, page_of_all(entries));

    g_autoptr(FileStems) stems = file_stems_new();
    g_autoptr(GPtrArray) sets = group_replicas(entries);
    for (guint i = 0; i < sets->len; i++) {
        MergedPage *set = g_ptr_array_index(sets, i);
        if (set->entries->len > 1) {
            set->html_file = claim_file(stems, set);
            g_ptr_array_add(pages, set);
        } else {
            page_free(set);
        }
    }
    return pages;
}
