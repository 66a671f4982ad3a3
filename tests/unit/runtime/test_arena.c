#include "runtime/tables/arena.h"

#include <criterion/criterion.h>

static uint32_t store_counting(Arena *arena, uint32_t count, uint64_t from)
{
    g_autofree uint64_t *words = g_new(uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        words[i] = from + i;
    uint32_t first = 0;
    cr_assert(arena_store(arena, words, count, &first));
    return first;
}

Test(arena, a_table_may_span_pages)
{
    g_autoptr(Arena) arena = arena_new(-1);
    store_counting(arena, 10, 0);
    uint32_t count = 2 * ARENA_PAGE_WORDS;
    uint32_t first = store_counting(arena, count, 1000);
    uint32_t intact = 0;
    for (uint32_t i = 0; i < count; i++)
        intact += arena_read(arena, first + i) == 1000 + i;
    cr_assert_eq(intact, count);
    cr_assert_eq(arena_read(arena, 3 * ARENA_PAGE_WORDS), 0);
}

Test(arena, released_words_rest_for_a_whole_period)
{
    g_autoptr(Arena) arena = arena_new(-1);
    uint32_t first = store_counting(arena, 8, 1);
    arena_release(arena, first, 8);
    arena_recycle(arena);
    cr_assert_neq(store_counting(arena, 8, 100), first);
    cr_assert_eq(arena_read(arena, first), 1);
    arena_recycle(arena);
    cr_assert_eq(store_counting(arena, 8, 200), first);
}

Test(arena, free_neighbours_merge)
{
    g_autoptr(Arena) arena = arena_new(-1);
    uint32_t spans[4];
    for (int i = 0; i < 4; i++)
        spans[i] = store_counting(arena, 8, 0);
    arena_release(arena, spans[2], 8);
    arena_release(arena, spans[0], 8);
    arena_release(arena, spans[1], 8);
    arena_recycle(arena);
    arena_recycle(arena);
    cr_assert_eq(store_counting(arena, 24, 0), spans[0]);
}

Test(arena, what_cannot_fit_is_refused)
{
    g_autoptr(Arena) arena = arena_new(-1);
    uint32_t first = 0;
    cr_assert_not(arena_store(arena, "", ARENA_MAX_PAGES * ARENA_PAGE_WORDS + 1, &first));
}

Test(arena, tells_what_would_fit_without_some_spans)
{
    g_autoptr(Arena) arena = arena_new(-1);
    const uint64_t words[100] = {0};
    uint32_t first = 0;
    cr_assert(arena_store(arena, words, 100, &first));
    const uint32_t rest = ARENA_MAX_PAGES * ARENA_PAGE_WORDS - 100;
    g_autoptr(GArray) spans = g_array_new(false, false, sizeof(struct arena_span));
    cr_expect_eq(arena_room_without(arena, spans, 0), rest);

    g_array_append_vals(spans, &(struct arena_span){50, 30}, 1);
    cr_expect_eq(arena_room_without(arena, spans, 0), rest, "it adjoins no free words");
    arena_release(arena, 80, 20);
    cr_expect_eq(arena_room_without(arena, spans, 0), rest + 50);
    cr_expect_eq(arena_room_without(arena, spans, 60), rest - 10);
}
