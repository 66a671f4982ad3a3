#include "profile/method_names.h"

#include "base/hash.h"
#include "base/java_name.h"

/* A frame's strings are interned, so two pointers tell a method. */
typedef struct {
    const char *name, *signature;
} MethodKey;

struct MethodNames {
    GHashTable *spellings; /* by MethodKey, of the overloaded ones */
};

static guint key_hash(gconstpointer key)
{
    return hash_bytes(key, sizeof(MethodKey));
}

static gboolean keys_are_equal(gconstpointer left, gconstpointer right)
{
    return memcmp(left, right, sizeof(MethodKey)) == 0;
}

static void collect_methods(Interner *methods, const Profile *profile)
{
    g_autofree bool *is_seen = g_new0(bool, profile->recording->frames->len);
    for (StackId stack = EMPTY_STACK + 1; stack < stack_tree_size(profile->stacks); stack++) {
        FrameId id = stack_tree_top(profile->stacks, stack);
        if (is_seen[id])
            continue;
        is_seen[id] = true;
        const Frame *frame = recording_frame(profile->recording, id);
        if (frame->signature)
            interner_add(methods, &(MethodKey){frame->name, frame->signature}, sizeof(MethodKey));
    }
}

/* A bridge method differs from its target only in what it returns, and is no overload. */
static bool have_same_parameters(const MethodKey *a, const MethodKey *b)
{
    return strncmp(a->signature, b->signature, strcspn(a->signature, ")") + 1) == 0;
}

/* `firsts` has the first method of each spelling, or NULL once another has that spelling too. */
static void note_spelling(GHashTable *firsts, gpointer spelling, const MethodKey *method)
{
    gpointer first = NULL;
    if (!g_hash_table_lookup_extended(firsts, spelling, NULL, &first))
        first = (gpointer)method;
    g_hash_table_insert(firsts, spelling,
                        first && have_same_parameters(first, method) ? first : NULL);
}

static char *spell(const MethodKey *method, bool with_packages)
{
    g_autofree char *parameters = java_parameters_format(method->signature, with_packages);
    return g_strconcat(method->name, parameters, NULL);
}

static void spell_overloads(MethodNames *names, const Interner *methods)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new(NULL, NULL);
    for (uint32_t i = 0; i < interner_count(methods); i++) {
        const MethodKey *method = interner_key(methods, i);
        note_spelling(by_name, (gpointer)method->name, method);
    }
    g_autoptr(GHashTable) by_spelling = g_hash_table_new_full(text_hash, g_str_equal, g_free, NULL);
    for (uint32_t i = 0; i < interner_count(methods); i++) {
        const MethodKey *method = interner_key(methods, i);
        if (g_hash_table_lookup(by_name, method->name))
            continue;
        char *spelling = spell(method, false);
        g_hash_table_insert(names->spellings, g_memdup2(method, sizeof *method), spelling);
        note_spelling(by_spelling, g_strdup(spelling), method);
    }
    /* Only their packages tell `(java.util.Date)` from `(java.sql.Date)`. */
    GHashTableIter each;
    g_hash_table_iter_init(&each, names->spellings);
    for (gpointer method, spelling; g_hash_table_iter_next(&each, &method, &spelling);) {
        if (!g_hash_table_lookup(by_spelling, spelling))
            g_hash_table_iter_replace(&each, spell(method, true));
    }
}

MethodNames *method_names_new(const Profile *const *profiles, size_t count)
{
    g_autoptr(Interner) methods = interner_new();
    for (size_t i = 0; i < count; i++)
        collect_methods(methods, profiles[i]);
    MethodNames *names = g_new(MethodNames, 1);
    names->spellings = g_hash_table_new_full(key_hash, keys_are_equal, g_free, g_free);
    spell_overloads(names, methods);
    return names;
}

void method_names_free(MethodNames *names)
{
    g_hash_table_unref(names->spellings);
    g_free(names);
}

const char *method_names_get(const MethodNames *names, const Frame *frame)
{
    if (!frame->signature)
        return frame->name;
    return g_hash_table_lookup(names->spellings, &(MethodKey){frame->name, frame->signature})
               ?: frame->name;
}
