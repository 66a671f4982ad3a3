#include "runtime/tables/arena.h"

#include "base/fd.h"

#include <bpf/bpf.h>
#include <string.h>
#include <sys/mman.h>

#define PAGE_BYTES (ARENA_PAGE_WORDS * sizeof(uint64_t))

struct Arena {
    int map_fd;
    uint64_t *pages[ARENA_MAX_PAGES];
    uint32_t page_count;
    /* Arrays of struct arena_span, counted in words. */
    GArray *free;     /* sorted, and never adjacent */
    GArray *released; /* since the last recycling */
    GArray *cooling;  /* before that */
};

static GArray *new_spans(void)
{
    return g_array_new(false, false, sizeof(struct arena_span));
}

static struct arena_span *span_at(GArray *spans, guint index)
{
    return &g_array_index(spans, struct arena_span, index);
}

Arena *arena_new(int map_fd)
{
    Arena *arena = g_new(Arena, 1);
    *arena = (Arena){
        .map_fd = map_fd, .free = new_spans(), .released = new_spans(), .cooling = new_spans()};
    return arena;
}

void arena_free(Arena *arena)
{
    for (uint32_t i = 0; i < arena->page_count; i++)
        munmap(arena->pages[i], PAGE_BYTES);
    g_array_unref(arena->free);
    g_array_unref(arena->released);
    g_array_unref(arena->cooling);
    g_free(arena);
}

static void merge_with_next(GArray *spans, guint index)
{
    struct arena_span *span = span_at(spans, index);
    if (index + 1 < spans->len && span->first + span->count == span[1].first) {
        span->count += span[1].count;
        g_array_remove_index(spans, index + 1);
    }
}

static void add_free_span(Arena *arena, struct arena_span span)
{
    guint index = 0;
    while (index < arena->free->len && span_at(arena->free, index)->first < span.first)
        index++;
    g_array_insert_val(arena->free, index, span);
    merge_with_next(arena->free, index);
    if (index > 0)
        merge_with_next(arena->free, index - 1);
}

static void *map_page(const Arena *arena)
{
    if (arena->map_fd < 0)
        return mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
    scoped_fd int fd = bpf_map_create(BPF_MAP_TYPE_ARRAY, "arena_page", sizeof(uint32_t),
                                      sizeof(uint64_t), ARENA_PAGE_WORDS, &options);
    if (fd < 0 || bpf_map_update_elem(arena->map_fd, &arena->page_count, &fd, BPF_ANY) < 0)
        return MAP_FAILED;
    return mmap(NULL, PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

static bool grow(Arena *arena)
{
    void *page = arena->page_count < ARENA_MAX_PAGES ? map_page(arena) : MAP_FAILED;
    if (page == MAP_FAILED)
        return false;
    add_free_span(arena,
                  (struct arena_span){arena->page_count * ARENA_PAGE_WORDS, ARENA_PAGE_WORDS});
    arena->pages[arena->page_count++] = page;
    return true;
}

static bool take_free_words(Arena *arena, uint32_t count, uint32_t *first)
{
    for (guint i = 0; i < arena->free->len; i++) {
        struct arena_span *span = span_at(arena->free, i);
        if (span->count < count)
            continue;
        *first = span->first;
        *span = (struct arena_span){span->first + count, span->count - count};
        if (span->count == 0)
            g_array_remove_index(arena->free, i);
        return true;
    }
    return false;
}

bool arena_store(Arena *arena, const void *words, uint32_t count, uint32_t *first)
{
    while (!take_free_words(arena, count, first)) {
        if (!grow(arena))
            return false;
    }
    for (uint32_t done = 0; done < count;) {
        uint32_t index = *first + done;
        uint32_t part = MIN(count - done, ARENA_PAGE_WORDS - index % ARENA_PAGE_WORDS);
        memcpy(&arena->pages[index / ARENA_PAGE_WORDS][index % ARENA_PAGE_WORDS],
               (const uint64_t *)words + done, part * sizeof(uint64_t));
        done += part;
    }
    return true;
}

void arena_release(Arena *arena, uint32_t first, uint32_t count)
{
    struct arena_span span = {first, count};
    if (count)
        g_array_append_val(arena->released, span);
}

void arena_recycle(Arena *arena)
{
    GArray *cooled = arena->cooling;
    for (guint i = 0; i < cooled->len; i++)
        add_free_span(arena, *span_at(cooled, i));
    arena->cooling = arena->released;
    arena->released = g_array_set_size(cooled, 0);
}

static int compare_spans(gconstpointer left, gconstpointer right)
{
    const struct arena_span *a = left;
    const struct arena_span *b = right;
    return (a->first > b->first) - (a->first < b->first);
}

uint32_t arena_room_without(const Arena *arena, const GArray *spans, uint32_t reserve)
{
    g_autoptr(GArray) all = new_spans();
    const GArray *parts[] = {arena->free, arena->released, arena->cooling, spans};
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        g_array_append_vals(all, parts[i]->data, parts[i]->len);
    struct arena_span unmapped = {arena->page_count * ARENA_PAGE_WORDS,
                                  (ARENA_MAX_PAGES - arena->page_count) * ARENA_PAGE_WORDS};
    g_array_append_val(all, unmapped);
    g_array_sort(all, compare_spans);

    uint32_t total = 0, longest = 0, run = 0, run_end = 0;
    for (guint i = 0; i < all->len; i++) {
        const struct arena_span *span = span_at(all, i);
        run = (span->first == run_end ? run : 0) + span->count;
        run_end = span->first + span->count;
        longest = MAX(longest, run);
        total += span->count;
    }
    return MIN(longest, total - MIN(total, reserve));
}

size_t arena_used_bytes(const Arena *arena)
{
    size_t words = (size_t)arena->page_count * ARENA_PAGE_WORDS;
    for (guint i = 0; i < arena->free->len; i++)
        words -= span_at(arena->free, i)->count;
    return words * sizeof(uint64_t);
}

uint64_t arena_read(const Arena *arena, uint32_t index)
{
    uint32_t page = index / ARENA_PAGE_WORDS;
    return page < arena->page_count ? arena->pages[page][index % ARENA_PAGE_WORDS] : 0;
}
