#include "report/packed_frames.h"

#include "base/hash.h"
#include "report/packed_bytes.h"

typedef struct {
    const char *name;
    const char *file;
    uint32_t kind;
    uint32_t line;
    uint32_t id;
} PageFrame;

struct PackedFrames {
    GPtrArray *by_id;     /* of PageFrame */
    GHashTable *distinct; /* a set of the same */
};

/* Frames of one name are one method only among Java and native code, which files may confuse. */
static int family_of(const PageFrame *frame)
{
    return frame->kind < PAGE_KERNEL ? 0 : (int)frame->kind;
}

static int compare_methods(const PageFrame *a, const PageFrame *b)
{
    return strcmp(a->name, b->name) ?: family_of(a) - family_of(b);
}

static int compare_frames(const PageFrame *a, const PageFrame *b)
{
    return compare_methods(a, b) ?: (a->line > b->line) - (a->line < b->line) ?:
           (int)a->kind - (int)b->kind ?: g_strcmp0(a->file, b->file);
}

static int compare_frame_pointers(const void *a, const void *b)
{
    return compare_frames(*(PageFrame *const *)a, *(PageFrame *const *)b);
}

static gboolean page_frame_equal(gconstpointer a, gconstpointer b)
{
    return compare_frames(a, b) == 0;
}

static guint page_frame_hash(gconstpointer key)
{
    const PageFrame *frame = key;
    guint place = text_hash(frame->file ?: "") * 31 + frame->line;
    return (text_hash(frame->name) * 31 + place) * 31 + frame->kind;
}

PackedFrames *packed_frames_new(void)
{
    PackedFrames *frames = g_new(PackedFrames, 1);
    *frames = (PackedFrames){
        .by_id = g_ptr_array_new_with_free_func(g_free),
        .distinct = g_hash_table_new(page_frame_hash, page_frame_equal),
    };
    PageFrame root = {.name = "all", .kind = ROW_TASK, .id = ROOT_FRAME};
    g_ptr_array_add(frames->by_id, g_memdup2(&root, sizeof root));
    return frames;
}

void packed_frames_free(PackedFrames *frames)
{
    g_hash_table_unref(frames->distinct);
    g_ptr_array_unref(frames->by_id);
    g_free(frames);
}

static uint32_t intern_page_frame(PackedFrames *frames, PageFrame wanted)
{
    PageFrame *frame = g_hash_table_lookup(frames->distinct, &wanted);
    if (!frame) {
        frame = g_memdup2(&wanted, sizeof wanted);
        frame->id = frames->by_id->len;
        g_ptr_array_add(frames->by_id, frame);
        g_hash_table_add(frames->distinct, frame);
    }
    return frame->id;
}

static unsigned page_kind(const Frame *frame)
{
    static const unsigned JAVA_KINDS[TIER_COUNT] = {
        [TIER_UNKNOWN] = PAGE_JAVA,
        [TIER_INTERPRETED] = PAGE_INTERPRETED,
        [TIER_C1] = PAGE_C1,
        [TIER_C2] = PAGE_C2,
        [TIER_COMPILED] = PAGE_COMPILED,
        [TIER_INLINED] = PAGE_INLINED,
        [TIER_STUB] = PAGE_STUB,
    };
    static const unsigned OTHER_KINDS[LANGUAGE_COUNT] = {
        [LANGUAGE_NATIVE] = PAGE_NATIVE,         [LANGUAGE_KERNEL] = PAGE_KERNEL,
        [LANGUAGE_JAVASCRIPT] = PAGE_JAVASCRIPT, [LANGUAGE_PYTHON] = PAGE_PYTHON,
        [LANGUAGE_NONE] = PAGE_ENDING,
    };
    if (frame->language == LANGUAGE_JAVA)
        return JAVA_KINDS[frame->tier];
    return frame->tier == TIER_STUB ? PAGE_NATIVE : OTHER_KINDS[frame->language];
}

uint32_t packed_frames_add(PackedFrames *frames, const Frame *frame)
{
    PageFrame wanted = {
        .name = frame->name,
        .file = frame->source_file ?: frame->binary,
        .kind = page_kind(frame),
        .line = frame->line,
    };
    return intern_page_frame(frames, wanted);
}

uint32_t packed_frames_add_row(PackedFrames *frames, const char *name, unsigned kind)
{
    return intern_page_frame(frames, (PageFrame){.name = name, .kind = kind});
}

/* The root is a method of its own, even beside a process that is named like it. */
static bool continues_method(PageFrame *const *sorted, guint place)
{
    return place > ROOT_FRAME + 1 && compare_methods(sorted[place - 1], sorted[place]) == 0;
}

static void pack_sorted_frames(GString *bytes, PageFrame *const *sorted, guint count)
{
    g_auto(StringTable) files = string_table_make();
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < count; i++) {
        string_table_add(&files, sorted[i]->file);
        if (!continues_method(sorted, i))
            g_ptr_array_add(names, (gpointer)sorted[i]->name);
    }
    pack_strings(bytes, files.texts);
    pack_strings(bytes, names);

    pack_number(bytes, count);
    for (guint i = 0; i < count; i++)
        pack_number(bytes, i != ROOT_FRAME && !continues_method(sorted, i));
    for (guint i = 0; i < count; i++)
        pack_number(bytes, sorted[i]->kind);
    for (guint i = 0; i < count; i++)
        pack_number(bytes,
                    sorted[i]->line - (continues_method(sorted, i) ? sorted[i - 1]->line : 0));
    for (guint i = 0; i < count; i++)
        pack_number(bytes, string_table_add(&files, sorted[i]->file));
}

GArray *packed_frames_write(const PackedFrames *frames, GString *bytes)
{
    guint count = frames->by_id->len;
    g_autofree PageFrame **sorted = g_memdup2(frames->by_id->pdata, count * sizeof(gpointer));
    qsort(sorted + 1, count - 1, sizeof(gpointer), compare_frame_pointers);
    pack_sorted_frames(bytes, sorted, count);

    GArray *places = g_array_set_size(g_array_new(false, false, sizeof(uint32_t)), count);
    for (guint i = 0; i < count; i++)
        g_array_index(places, uint32_t, sorted[i]->id) = i;
    return places;
}
