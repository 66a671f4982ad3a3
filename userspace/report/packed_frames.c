#include "report/packed_frames.h"

#include "report/packed_bytes.h"

typedef struct {
    const char *name;
    const char *file; /* "" if unknown */
    uint32_t kind;
    uint32_t line;
} PageFrame;

struct PackedFrames {
    Interner *texts;  /* the frames' strings, so that equal ones are equal pointers */
    Interner *frames; /* of PageFrame */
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

static int compare_frames(const void *left, const void *right)
{
    const PageFrame *a = *(const PageFrame *const *)left;
    const PageFrame *b = *(const PageFrame *const *)right;
    return compare_methods(a, b) ?: (a->line > b->line) - (a->line < b->line) ?:
           (int)a->kind - (int)b->kind ?: strcmp(a->file, b->file);
}

PackedFrames *packed_frames_new(void)
{
    PackedFrames *frames = g_new(PackedFrames, 1);
    *frames = (PackedFrames){interner_new(), interner_new()};
    /* Its strings are not interned, so it differs from a process that is named `all`. */
    interner_add(frames->frames, &(PageFrame){"all", "", ROW_TASK, 0}, sizeof(PageFrame));
    return frames;
}

void packed_frames_free(PackedFrames *frames)
{
    interner_free(frames->texts);
    interner_free(frames->frames);
    g_free(frames);
}

static uint32_t intern_page_frame(PackedFrames *frames, PageFrame frame)
{
    frame.name = interner_key(frames->texts, interner_add_text(frames->texts, frame.name));
    frame.file = interner_key(frames->texts, interner_add_text(frames->texts, frame.file ?: ""));
    return interner_add(frames->frames, &frame, sizeof frame);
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
static bool continues_method(const PageFrame *const *sorted, guint place)
{
    return place > ROOT_FRAME + 1 && compare_methods(sorted[place - 1], sorted[place]) == 0;
}

static void pack_sorted_frames(GString *bytes, const PageFrame *const *sorted, guint count)
{
    g_autoptr(Interner) files = interner_new(); /* the first is the root's "" */
    guint methods = 0;
    for (guint i = 0; i < count; i++) {
        interner_add_text(files, sorted[i]->file);
        methods += !continues_method(sorted, i);
    }
    pack_strings(bytes, files);
    pack_number(bytes, methods);
    for (guint i = 0; i < count; i++) {
        if (!continues_method(sorted, i))
            pack_string(bytes, sorted[i]->name);
    }

    pack_number(bytes, count);
    for (guint i = 0; i < count; i++)
        pack_number(bytes, i != ROOT_FRAME && !continues_method(sorted, i));
    for (guint i = 0; i < count; i++)
        pack_number(bytes, sorted[i]->kind);
    for (guint i = 0; i < count; i++)
        pack_number(bytes,
                    sorted[i]->line - (continues_method(sorted, i) ? sorted[i - 1]->line : 0));
    for (guint i = 0; i < count; i++)
        pack_number(bytes, interner_add_text(files, sorted[i]->file));
}

GArray *packed_frames_write(const PackedFrames *frames, GString *bytes)
{
    guint count = interner_count(frames->frames);
    g_autofree const PageFrame **sorted = g_new(const PageFrame *, count);
    for (guint id = 0; id < count; id++)
        sorted[id] = interner_key(frames->frames, id);
    qsort(sorted + 1, count - 1, sizeof(gpointer), compare_frames);
    pack_sorted_frames(bytes, sorted, count);

    GArray *places = g_array_set_size(g_array_new(false, false, sizeof(uint32_t)), count);
    for (guint i = 0; i < count; i++)
        g_array_index(places, uint32_t,
                      interner_add(frames->frames, sorted[i], sizeof(PageFrame))) = i;
    return places;
}
