#include "capture/symbolize/kernel_frames.h"

#include "base/clock.h"
#include "profile/recording.h"
#include "tests/unit/scratch_folder.h"

TestSuite(kernel_frames, .init = scratch_set_up, .fini = scratch_tear_down);

/* The sizes of its owner and its content, its type, and then those two. */
#define XEN_NOTE_OF_TYPE_3 "\4\0\0\0\2\0\0\0\3\0\0\0Xen\0\x11\x22\0\0"
#define LINUX_NOTE "\6\0\0\0\1\0\0\0\0\1\0\0Linux\0\0\0\x33\0\0\0"
#define BUILD_ID_NOTE(id) "\4\0\0\0\4\0\0\0\3\0\0\0GNU\0" id

static void write_bytes(const char *name, const char *bytes, gssize size)
{
    scratch_write(name, "");
    g_autofree char *path = scratch_path(name);
    cr_assert(g_file_set_contents(path, bytes, size, NULL));
}

#define WRITE_NOTES(name, literal) write_bytes(name, literal, sizeof(literal) - 1)

static char *describe(Recording *recording, KernelFrames *kernel, uint64_t address, unsigned second)
{
    FrameId id = 0;
    if (!kernel_frames_find(kernel, address, second * SECOND_NS, &id))
        return g_strdup("none");
    const Frame *frame = recording_frame(recording, id);
    cr_assert(frame->language == LANGUAGE_KERNEL && frame->address == 0);
    return g_strjoin(" ", frame->name, frame->binary ?: "-", frame->build_id ?: "-", NULL);
}

Test(kernel_frames, each_function_has_the_build_id_of_its_own_binary_and_no_address)
{
    scratch_write("kallsyms", "ffffffff81000000 T vfs_read\n"
                              "ffffffffc0002000 t read\t[ext4]\n"
                              "ffffffffc0003000 t read\t[xfs]\n"
                              "ffffffffc0004000 t read\t[unloaded]\n"
                              "ffffffffc0400000 t bpf_prog_1234_step\t[bpf]\n");
    WRITE_NOTES("kernel/notes", XEN_NOTE_OF_TYPE_3 LINUX_NOTE BUILD_ID_NOTE("\x01\x02\x03\xff"));
    WRITE_NOTES("module/ext4/notes/.note.gnu.build-id", BUILD_ID_NOTE("\xaa\xbb\xcc\xdd"));
    WRITE_NOTES("module/xfs/notes/.note.gnu.build-id", BUILD_ID_NOTE("\xaa\xbb\xcc"));
    static const struct {
        uint64_t address;
        const char *frame;
    } cases[] = {
        {0xffffffff81000010, "vfs_read [kernel.kallsyms] 010203ff"},
        {0xffffffffc0002010, "read [ext4] aabbccdd"},
        {0xffffffffc0003010, "read [xfs] -"}, /* its note is cut off */
        {0xffffffffc0004010, "read [unloaded] -"},
        {0xffffffffc0400010, "[bpf] - -"},
        {0xffffffffc0100000, "none"},
        {0xffffffff81000020, "vfs_read [kernel.kallsyms] 010203ff"},
    };

    g_autoptr(Recording) recording = recording_new();
    KernelFrames *kernel = kernel_frames_new(recording, scratch_folder, scratch_folder);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *frame = describe(recording, kernel, cases[i].address, 0);
        cr_expect_str_eq(frame, cases[i].frame);
    }
    kernel_frames_free(kernel);
}

static void load_module(const char *name, unsigned users)
{
    g_autofree char *symbols =
        g_strdup_printf("ffffffff81000000 T vfs_read\nffffffffc0002000 t read\t[%s]\n", name);
    g_autofree char *list = g_strdup_printf("%s 4096 %u - Live 0xffffffffc0002000\n", name, users);
    scratch_write("kallsyms", symbols);
    scratch_write("modules", list);
}

Test(kernel_frames, a_module_never_gets_the_names_of_the_one_whose_place_it_took)
{
    static const struct {
        unsigned second;
        const char *loaded, *frame;
    } steps[] = {
        {1, "ext4", "read [ext4] -"},
        {2, "xfs", "read [xfs] -"},
        {3, "xfs", "read [xfs] -"}, /* only its use has changed */
        {4, "btrfs", "none"},       /* too soon to read all symbols again */
        {40, "btrfs", "read [btrfs] -"},
    };
    load_module("ext4", 0);
    g_autoptr(Recording) recording = recording_new();
    KernelFrames *kernel = kernel_frames_new(recording, scratch_folder, scratch_folder);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        load_module(steps[i].loaded, i);
        g_autofree char *frame = describe(recording, kernel, 0xffffffffc0002010, steps[i].second);
        g_autofree char *built_in =
            describe(recording, kernel, 0xffffffff81000010, steps[i].second);
        cr_expect_str_eq(frame, steps[i].frame);
        cr_expect_str_eq(built_in, "vfs_read [kernel.kallsyms] -");
    }
    kernel_frames_free(kernel);
}

/* Frame ids are 1 for the user's frame, and then 2 and so on from the kernel's outermost. */
static char *without_scheduler(const uint64_t *leaf_first, size_t count)
{
    scratch_write("kallsyms", "ffffffff81000000 T do_futex\n"
                              "ffffffff81001000 t finish_task_switch\n"
                              "ffffffff82000000 T __sched_text_start\n"
                              "ffffffff82000010 T schedule\n"
                              "ffffffff82001000 T __sched_text_end\n");
    g_autoptr(Recording) recording = recording_new();
    KernelFrames *kernel = kernel_frames_new(recording, scratch_folder, scratch_folder);
    g_autofree struct sample_record *record = g_malloc0(sizeof *record + count * sizeof(uint64_t));
    record->kernel_frame_count = count;
    memcpy((void *)record_kernel_frames(record), leaf_first, count * sizeof(uint64_t));
    FrameId frames[] = {1, 2, 3, 4, 5, 6};
    size_t kept = kernel_frames_drop_scheduler(kernel, record, frames, 1 + count);
    kernel_frames_free(kernel);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < kept; i++)
        g_string_append_printf(text, "%u", frames[i]);
    return g_string_free(text, false);
}

Test(kernel_frames, a_wait_loses_the_frames_of_the_scheduler_and_of_the_hook)
{
    const uint64_t futex = 0xffffffff81000010, hook = 0xffffffff81001010;
    const uint64_t schedule = 0xffffffff82000020;
    g_autofree char *resumed =
        without_scheduler((uint64_t[]){hook, schedule, futex, schedule, futex}, 5);
    cr_expect_str_eq(resumed, "124");
    g_autofree char *asleep = without_scheduler((uint64_t[]){futex, futex}, 2);
    cr_expect_str_eq(asleep, "123");
}
