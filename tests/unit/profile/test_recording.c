#include "profile/recording.h"
#include "tests/unit/stack_notation.h"

#include <criterion/criterion.h>

Test(recording, frames_are_equal_only_if_kind_name_and_line_are)
{
    g_autoptr(Recording) recording = recording_new();
    g_autofree char *copy = g_strdup("A.run");
    FrameId id = recording_intern_frame(
        recording,
        &(Frame){.name = "A.run", .language = LANGUAGE_JAVA, .tier = TIER_COMPILED, .line = 7});

    cr_assert_eq(
        recording_intern_frame(
            recording,
            &(Frame){.name = copy, .language = LANGUAGE_JAVA, .tier = TIER_COMPILED, .line = 7}),
        id);
    cr_assert_neq(
        recording_intern_frame(
            recording,
            &(Frame){.name = "A.run", .language = LANGUAGE_JAVA, .tier = TIER_INLINED, .line = 7}),
        id);
    cr_assert_neq(
        recording_intern_frame(
            recording,
            &(Frame){.name = "B.run", .language = LANGUAGE_JAVA, .tier = TIER_COMPILED, .line = 7}),
        id);
    cr_assert_neq(
        recording_intern_frame(
            recording,
            &(Frame){.name = "A.run", .language = LANGUAGE_JAVA, .tier = TIER_COMPILED, .line = 8}),
        id);
    cr_assert_eq(recording->frames->len, 4);
}

Test(recording, names_that_are_repaired_alike_are_one_frame)
{
    g_autoptr(Recording) recording = recording_new();
    FrameId id =
        recording_intern_frame(recording, &(Frame){.name = "f\xff", .language = LANGUAGE_NATIVE});

    cr_assert_str_eq(recording_frame(recording, id)->name, "f\uFFFD");
    cr_assert_eq(
        recording_intern_frame(recording, &(Frame){.name = "f\xfe", .language = LANGUAGE_NATIVE}),
        id);
}

Test(recording, samples_keep_their_time_and_a_copy_of_their_thread)
{
    g_autoptr(Recording) recording = recording_new();
    Profile *profile = add_named_profile(recording, "app");
    char thread[] = "worker-1";
    add_samples(recording, profile, (Sample){.time_ns = 5, .thread = thread}, "N:a|N:b", 1);
    thread[7] = '2';
    add_samples(recording, profile, (Sample){.time_ns = 9, .thread = thread}, "N:a|N:b", 1);

    const StoredSample *first = profile_sample(profile, 0);
    const StoredSample *second = profile_sample(profile, 1);
    cr_assert_eq(recording->totals[EVENT_CPU].count, 2);
    cr_assert_eq(first->time_ns, 5);
    cr_assert_eq(second->time_ns, 9);
    cr_assert_str_eq(recording_name(recording, profile_labels(profile, first)->thread), "worker-1");
    cr_assert_str_eq(recording_name(recording, profile_labels(profile, second)->thread),
                     "worker-2");
    cr_assert_eq(first->stack, second->stack);
}

Test(recording, ranks_by_samples_then_name_and_omits_empty_profiles)
{
    g_autoptr(Recording) recording = recording_new();
    add_named_profile(recording, "idle");
    add_samples(recording, add_named_profile(recording, "b"), (Sample){0}, "N:f", 1);
    add_samples(recording, add_named_profile(recording, "a"), (Sample){0}, "N:f", 1);
    add_samples(recording, add_named_profile(recording, "busy"), (Sample){0}, "N:f", 2);

    g_autoptr(GPtrArray) ranked = recording_ranked_profiles(recording);
    cr_assert_eq(ranked->len, 3);
    cr_assert_str_eq(((Profile *)ranked->pdata[0])->identity.name, "busy");
    cr_assert_str_eq(((Profile *)ranked->pdata[1])->identity.name, "a");
    cr_assert_str_eq(((Profile *)ranked->pdata[2])->identity.name, "b");
}

Test(stack_tree, shares_prefixes_and_keeps_ids_as_it_grows)
{
    enum {
        SIDE = 200
    };
    static StackId ids[SIDE * SIDE];
    g_autoptr(StackTree) tree = stack_tree_new();
    for (uint32_t i = 0; i < SIDE * SIDE; i++)
        ids[i] = stack_tree_extend(tree, EMPTY_STACK, (uint32_t[]){i % SIDE, i / SIDE}, 2);

    for (uint32_t i = 0; i < SIDE * SIDE; i++) {
        uint32_t frames[] = {i % SIDE, i / SIDE};
        cr_assert_eq(stack_tree_extend(tree, EMPTY_STACK, frames, 2), ids[i]);
        cr_assert_eq(stack_tree_top(tree, ids[i]), frames[1]);
        cr_assert_eq(stack_tree_top(tree, stack_tree_parent(tree, ids[i])), frames[0]);
    }
    cr_assert_eq(stack_tree_size(tree), 1 + SIDE + SIDE * SIDE);
}
