#include "capture/symbolize/kernel_frames.h"

#include "base/clock.h"
#include "runtime/native/kallsyms.h"

#include <string.h>

/* As perf calls it. A module is "[ext4]". */
#define KERNEL_BINARY "[kernel.kallsyms]"

/* Listing the modules takes 0.1 ms, and reading the symbols 100 ms. */
#define MODULE_CHECK_NS SECOND_NS
#define MIN_REREAD_NS (30 * SECOND_NS)

struct KernelFrames {
    Recording *recording;
    char *proc, *sys;
    Kallsyms *kallsyms;
    char *modules;        /* as they were when `kallsyms` was read */
    bool modules_changed; /* since then, so another may be in the place of any */
    uint64_t next_check_ns, next_read_ns;
    GHashTable *build_ids; /* binary to its id, or to NULL */
    GHashTable *ids;       /* a pointer from kallsyms_name() to its FrameId */
};

static bool read_symbols(KernelFrames *kernel)
{
    g_autofree char *modules = kernel_modules_describe(kernel->proc);
    g_autofree char *path = g_build_filename(kernel->proc, "kallsyms", NULL);
    Kallsyms *kallsyms = kallsyms_read(path);
    if (!kallsyms)
        return false;
    g_hash_table_remove_all(kernel->ids);
    g_hash_table_remove_all(kernel->build_ids);
    g_clear_pointer(&kernel->kallsyms, kallsyms_free);
    g_free(kernel->modules);
    kernel->kallsyms = kallsyms;
    kernel->modules = g_steal_pointer(&modules);
    return true;
}

KernelFrames *kernel_frames_new(Recording *recording, const char *proc, const char *sys)
{
    KernelFrames *kernel = g_new(KernelFrames, 1);
    *kernel = (KernelFrames){
        .recording = recording,
        .proc = g_strdup(proc),
        .sys = g_strdup(sys),
        .build_ids = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free),
        .ids = g_hash_table_new(NULL, NULL),
    };
    if (!read_symbols(kernel))
        g_clear_pointer(&kernel, kernel_frames_free);
    return kernel;
}

void kernel_frames_free(KernelFrames *kernel)
{
    g_hash_table_unref(kernel->ids);
    g_hash_table_unref(kernel->build_ids);
    g_clear_pointer(&kernel->kallsyms, kallsyms_free);
    g_free(kernel->modules);
    g_free(kernel->sys);
    g_free(kernel->proc);
    g_free(kernel);
}

void kernel_frames_forget_ids(KernelFrames *kernel)
{
    g_hash_table_remove_all(kernel->ids);
}

static char *notes_path(const KernelFrames *kernel, const char *binary)
{
    if (strcmp(binary, KERNEL_BINARY) == 0)
        return g_build_filename(kernel->sys, "kernel/notes", NULL);
    g_autofree char *module = g_strndup(binary + 1, strcspn(binary + 1, "]"));
    return g_build_filename(kernel->sys, "module", module, "notes/.note.gnu.build-id", NULL);
}

/* `binary` must last as long as `kernel`. */
static const char *build_id_of(KernelFrames *kernel, const char *binary)
{
    void *id = NULL;
    if (!g_hash_table_lookup_extended(kernel->build_ids, binary, NULL, &id)) {
        g_autofree char *path = notes_path(kernel, binary);
        id = build_id_from_notes(path);
        g_hash_table_insert(kernel->build_ids, (void *)binary, id);
    }
    return id;
}

static FrameId symbol_frame(KernelFrames *kernel, const char *symbol)
{
    g_autofree char *name = g_strndup(symbol, strcspn(symbol, "\t"));
    Frame frame = {.name = name, .language = LANGUAGE_KERNEL};
    if (strcmp(name, KALLSYMS_BPF_NAME) != 0) {
        const char *module = strstr(symbol, "\t[");
        frame.binary = module ? module + 1 : KERNEL_BINARY;
        frame.build_id = build_id_of(kernel, frame.binary);
    }
    return recording_intern_frame(kernel->recording, &frame);
}

static void follow_modules(KernelFrames *kernel, uint64_t time_ns)
{
    if (time_ns < kernel->next_check_ns)
        return;
    kernel->next_check_ns = time_ns + MODULE_CHECK_NS;
    g_autofree char *modules = kernel_modules_describe(kernel->proc);
    kernel->modules_changed |= !g_str_equal(modules, kernel->modules);
    if (!kernel->modules_changed || time_ns < kernel->next_read_ns)
        return;
    kernel->next_read_ns = time_ns + MIN_REREAD_NS;
    kernel->modules_changed = !read_symbols(kernel);
}

static const char *current_symbol(KernelFrames *kernel, uint64_t address, uint64_t time_ns)
{
    const char *symbol = kallsyms_name(kernel->kallsyms, address);
    bool is_built_in = symbol && !strchr(symbol, '[');
    if (is_built_in)
        return symbol;
    follow_modules(kernel, time_ns);
    return kernel->modules_changed ? NULL : kallsyms_name(kernel->kallsyms, address);
}

bool kernel_frames_find(KernelFrames *kernel, uint64_t address, uint64_t time_ns, FrameId *id)
{
    const char *symbol = current_symbol(kernel, address, time_ns);
    if (!symbol)
        return false;
    void *known = NULL;
    if (!g_hash_table_lookup_extended(kernel->ids, symbol, NULL, &known)) {
        known = GUINT_TO_POINTER(symbol_frame(kernel, symbol));
        g_hash_table_insert(kernel->ids, (void *)symbol, known);
    }
    *id = GPOINTER_TO_UINT(known);
    return true;
}

size_t kernel_frames_drop_scheduler(const KernelFrames *kernel, const struct sample_record *record,
                                    FrameId *frames, size_t count)
{
    const uint64_t *addresses = record_kernel_frames(record); /* leaf first, unlike `frames` */
    size_t innermost = 0;
    while (innermost < record->kernel_frame_count &&
           !kallsyms_is_in_scheduler(kernel->kallsyms, addresses[innermost]))
        innermost++;
    if (innermost == record->kernel_frame_count)
        return count;
    size_t kept = count - record->kernel_frame_count;
    for (size_t i = record->kernel_frame_count; i-- > innermost;) {
        if (!kallsyms_is_in_scheduler(kernel->kallsyms, addresses[i]))
            frames[kept++] = frames[count - 1 - i];
    }
    return kept;
}
