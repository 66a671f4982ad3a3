#include "capture/symbolize/symbolizer.h"

#include "base/messages.h"

#include <inttypes.h>

#define FRAMES_PER_TIME_CHECK 16 /* a fake JVM can make each take milliseconds */

Symbolizer *symbolizer_new(Recording *recording, bool names_kernel)
{
    Symbolizer *symbolizer = g_new(Symbolizer, 1);
    symbolizer->naming = (Naming){.recording = recording,
                                  .id_round = 1,
                                  .native = native_frames_new(),
                                  .frames = g_array_new(false, false, sizeof(FrameId))};
    symbolizer->kernel = names_kernel ? kernel_frames_new(recording, "/proc", "/sys") : NULL;
    return symbolizer;
}

void symbolizer_free(Symbolizer *symbolizer)
{
    native_frames_free(symbolizer->naming.native);
    g_array_unref(symbolizer->naming.frames);
    g_clear_pointer(&symbolizer->kernel, kernel_frames_free);
    g_free(symbolizer);
}

void symbolizer_forget_ids(Symbolizer *symbolizer)
{
    symbolizer->naming.id_round++;
    native_frames_free(symbolizer->naming.native);
    symbolizer->naming.native = native_frames_new();
    if (symbolizer->kernel)
        kernel_frames_forget_ids(symbolizer->kernel);
}

static FrameId kernel_frame(Symbolizer *symbolizer, uint64_t address, uint64_t time_ns)
{
    FrameId id = 0;
    if (symbolizer->kernel && kernel_frames_find(symbolizer->kernel, address, time_ns, &id))
        return id;
    return recording_intern_frame(symbolizer->naming.recording,
                                  &(Frame){.name = UNKNOWN_NAME, .language = LANGUAGE_KERNEL});
}

/*
 * The kernel follows frame records, so it skips the caller of a function that has none yet. The
 * link register has that caller, or else is left from a call that the function itself made.
 */
static void append_linked_caller(Symbolizer *symbolizer, const struct sample_record *sample)
{
    bool is_walked =
        sample->kernel_frame_count > 1 && record_kernel_frames(sample)[1] == sample->kernel_link;
    FrameId caller = 0;
    if (sample->kernel_link && !is_walked && symbolizer->kernel &&
        kernel_frames_find(symbolizer->kernel, sample->kernel_link - 1, sample->time_ns, &caller) &&
        caller != g_array_index(symbolizer->naming.frames, FrameId, 0))
        naming_append(&symbolizer->naming, caller);
}

static void append_kernel_frames(Symbolizer *symbolizer, const struct sample_record *sample)
{
    for (uint32_t i = 0; i < sample->kernel_frame_count; i++) {
        /* After the first, the kernel's addresses are return addresses. */
        naming_append(
            &symbolizer->naming,
            kernel_frame(symbolizer, record_kernel_frames(sample)[i] - (i > 0), sample->time_ns));
        if (i == 0)
            append_linked_caller(symbolizer, sample);
    }
}

static void append_placeholder(Naming *naming, const char *name)
{
    naming_append(naming, recording_intern_frame(naming->recording, &(Frame){.name = name}));
}

/* Returns how many of the frames it has dealt with. */
static size_t append_frames(Naming *naming, Runtime *runtimes, const struct raw_frame *frames,
                            size_t count)
{
    for (Runtime *runtime = runtimes; runtime; runtime = runtime->next) {
        size_t taken = runtime->ops->name_frames(runtime, naming, frames, count);
        if (taken)
            return taken;
    }
    if (raw_frame_is_native(frames))
        append_placeholder(naming, frames->kind == RAW_NATIVE ? UNKNOWN_NAME : "[native frames]");
    else
        user_stack_cut(&naming->stack, frames, WALK_BAD_JAVA_CALLER);
    return 1;
}

/* These show that some earlier step took a stale word for a return address. */
static bool went_astray(enum walk_end end)
{
    return end == WALK_NO_CODE_BLOB || end == WALK_BAD_JAVA_CALLER ||
           end == WALK_LOST_IN_COMPILED || end == WALK_LOST_IN_INTERPRETER;
}

/* Naming may show that the stack's end is worse than the walker thought. */
static void append_user_frames(Naming *naming, Runtime *runtimes, Share *share)
{
    UserStack *stack = &naming->stack;
    naming->certain = naming->frames->len;
    for (size_t i = 0; i < stack->count;) {
        const struct raw_frame *frame = &stack->frames[i];
        size_t until_check = FRAMES_PER_TIME_CHECK - (i + 1) % FRAMES_PER_TIME_CHECK;
        if (naming->frames->len >= MAX_NAMED_FRAMES)
            user_stack_cut(stack, frame, WALK_TOO_DEEP);
        else if (until_check == FRAMES_PER_TIME_CHECK && !share_has_time(share))
            user_stack_cut(stack, frame, WALK_OVER_SHARE);
        else
            i += append_frames(naming, runtimes, frame, MIN(until_check, stack->count - i));
        if (raw_frame_is_native(frame))
            naming->certain = naming->frames->len;
    }
    if (went_astray(stack->end) || stack->end == WALK_OVER_SHARE)
        g_array_set_size(naming->frames, naming->certain);
    if (stack->end == WALK_PENDING)
        append_frames(naming, runtimes,
                      &(struct raw_frame){.address = stack->end_address, .kind = RAW_NATIVE}, 1);
}

/* Once for each cause and file or code blob; and for each function, if the cause lies in that. */
static void explain_truncation(const Naming *naming, const Runtime *runtimes)
{
    const struct sample_record *sample = naming->sample;
    const char *cause = walk_end_cause(naming->stack.end);
    uint64_t address = naming->stack.end_address;
    uint64_t offset = 0;
    g_autofree char *place = NULL;
    for (const Runtime *each = runtimes; each && address && !place; each = each->next)
        place = each->ops->locate ? each->ops->locate(each, address, &offset) : NULL;
    const char *last = naming->frames->len ? naming_last_frame(naming)->name : "none";
    bool is_by_function =
        naming->stack.end == WALK_NO_UNWIND_RULE || naming->stack.end == WALK_STACK_NOT_GROWING;
    if (!is_first_mention(g_strjoin("\n", cause, place ?: sample->process_name,
                                    is_by_function ? last : "", NULL)))
        return;
    g_autofree char *where = place ? g_strdup_printf("%s + %#" PRIx64, place, offset) : NULL;
    g_autofree char *at =
        address ? g_strdup_printf(", at %#" PRIx64 " (%s)", address, where ?: "not mapped") : NULL;
    print_verbose("process %u, thread %u (%s): stack truncated: %s%s; last good frame: %s",
                  sample->pid, sample->tid, sample->thread_name, cause, at ?: "", last);
}

static void reverse(GArray *frames)
{
    FrameId *ids = (FrameId *)frames->data;
    for (guint low = 0, high = frames->len; low + 1 < high; low++, high--) {
        FrameId swapped = ids[low];
        ids[low] = ids[high - 1];
        ids[high - 1] = swapped;
    }
}

static const char *whole_thread_name(Runtime *runtimes, const struct sample_record *sample)
{
    const char *name = NULL;
    for (Runtime *each = runtimes; each && !name; each = each->next)
        name = each->ops->thread_name ? each->ops->thread_name(each, sample) : NULL;
    return name;
}

void symbolizer_name(Symbolizer *symbolizer, const struct sample_record *sample,
                     const UserStack *stack, Runtime *runtimes, Share *share, Sample *named)
{
    Naming *naming = &symbolizer->naming;
    naming->sample = sample;
    naming->stack = *stack;
    g_array_set_size(naming->frames, 0);
    append_kernel_frames(symbolizer, sample);
    if (runtimes)
        append_user_frames(naming, runtimes, share);
    named->truncation = walk_end_cause(naming->stack.end);
    if (is_verbose && named->truncation)
        explain_truncation(naming, runtimes);
    for (const Runtime *runtime = runtimes; runtime; runtime = runtime->next)
        named->truncation = runtime->truncation ?: named->truncation;
    named->thread = whole_thread_name(runtimes, sample) ?: sample->thread_name;
    if (naming->frames->len == 0)
        append_placeholder(naming, UNKNOWN_NAME);

    reverse(naming->frames);
    named->frames = (const FrameId *)naming->frames->data;
    named->frame_count = naming->frames->len;
}
