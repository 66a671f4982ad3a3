#include "profile/call_tree.h"

#include "base/hash.h"
#include "profile/frame_roles.h"

/* Label 0 is the marker of truncated stacks, so in the caches below 0 can mean "not made yet". */
#define TRUNCATED_LABEL 0

static bool breaks_the_format(gunichar character)
{
    GUnicodeType type = g_unichar_type(character);
    return character == ';' || type == G_UNICODE_CONTROL || type == G_UNICODE_LINE_SEPARATOR ||
           type == G_UNICODE_PARAGRAPH_SEPARATOR;
}

/* Folded text cannot tell frames, threads and processes apart, so equal texts are one label. */
static uint32_t intern_label(CallTree *tree, const char *text)
{
    GString *safe = g_string_new(NULL);
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        g_string_append_unichar(safe, breaks_the_format(character) ? '_' : character);
    }
    g_autofree char *label = g_string_free(safe, false);
    gpointer known;
    if (g_hash_table_lookup_extended(tree->label_ids, label, NULL, &known))
        return GPOINTER_TO_UINT(known);
    uint32_t id = tree->labels->len;
    g_hash_table_insert(tree->label_ids, label, GUINT_TO_POINTER(id));
    g_ptr_array_add(tree->labels, g_steal_pointer(&label));
    return id;
}

static uint32_t frame_label(void *context, const Frame *frame)
{
    CallTree *tree = context;
    bool with_line = tree->lines && frame_is_managed(frame) && frame->line > 0;
    g_autofree char *text = with_line ? g_strdup_printf("%s:%u", frame->name, frame->line)
                                      : g_strconcat(frame->name, frame_suffix(frame), NULL);
    return intern_label(tree, text);
}

static uint32_t task_label(CallTree *tree, const char *name, bool is_thread)
{
    GHashTable *known = is_thread ? tree->thread_labels : tree->process_labels;
    uint32_t label = GPOINTER_TO_UINT(g_hash_table_lookup(known, name));
    if (!label) {
        g_autofree char *text = is_thread ? g_strdup_printf("[%s]", name) : g_strdup(name);
        label = intern_label(tree, text);
        g_hash_table_insert(known, (gpointer)name, GUINT_TO_POINTER(label));
    }
    return label;
}

/* What the sample's frames stand on. */
static Chain *base_of(CallTree *tree, const Profile *profile, const StoredSample *sample)
{
    const Recording *recording = profile_recording(profile);
    const char *process = recording_name(recording, profile_labels(profile, sample)->process);
    const char *thread =
        tree->threads ? recording_name(recording, profile_labels(profile, sample)->thread) : NULL;
    Chain *base = merged_tree_root(tree->merged);
    if (process)
        base = merged_tree_add_row(tree->merged, base, task_label(tree, process, false));
    if (thread)
        base = merged_tree_add_row(tree->merged, base, task_label(tree, thread, true));
    if (profile_labels(profile, sample)->truncation != NO_NAME)
        base = merged_tree_add_row(tree->merged, base, TRUNCATED_LABEL);
    return base;
}

static int compare_labels(void *context, uint32_t left, uint32_t right)
{
    const CallTree *tree = context;
    return strcmp(tree->labels->pdata[left], tree->labels->pdata[right]);
}

CallTree *call_tree_new(const Profile *profile, bool threads, bool lines)
{
    CallTree *tree = g_new(CallTree, 1);
    *tree = (CallTree){
        .labels = g_ptr_array_new_with_free_func(g_free),
        .merged = merged_tree_new(frame_label, tree),
        .threads = threads,
        .lines = lines,
        .label_ids = g_hash_table_new(text_hash, g_str_equal),
        .process_labels = g_hash_table_new(NULL, NULL),
        .thread_labels = g_hash_table_new(NULL, NULL),
    };
    intern_label(tree, "[truncated]");
    Chain *base = NULL;
    for (size_t i = 0; i < profile_stored_count(profile); i++) {
        const StoredSample *sample = profile_sample(profile, i);
        if (i == 0 || sample->labels != profile_sample(profile, i - 1)->labels)
            base = base_of(tree, profile, sample);
        merged_tree_add_stack(tree->merged, base, profile, sample->stack)->value += sample->weight;
    }
    merged_tree_sort(tree->merged, compare_labels);
    return tree;
}

void call_tree_free(CallTree *tree)
{
    merged_tree_free(tree->merged);
    g_hash_table_unref(tree->label_ids);
    g_hash_table_unref(tree->process_labels);
    g_hash_table_unref(tree->thread_labels);
    g_ptr_array_unref(tree->labels);
    g_free(tree);
}
