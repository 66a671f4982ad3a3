#include "runtime/hotspot/fine_inlining.h"

#include "base/clock.h"
#include "system/process/mappings.h"

#include <elf.h>
#include <string.h>

#define CHECK_INTERVAL_NS SECOND_NS
#define MAX_SEGMENTS 64
#define NEVER UINT64_MAX

struct FineInlining {
    const Jvm *jvm;
    Guard *guard;
    int proc_fd;
    uint64_t libjvm;
    uint64_t next_check_ns;
    bool is_ours; /* we have set the flag, or a write that stalled may yet do so */
    char *trouble;
};

FineInlining *fine_inlining_new(const Jvm *jvm, Guard *guard, int proc_fd, uint64_t libjvm)
{
    FineInlining *fine = g_new(FineInlining, 1);
    *fine = (FineInlining){.jvm = jvm, .guard = guard, .proc_fd = proc_fd, .libjvm = libjvm};
    return fine;
}

void fine_inlining_free(FineInlining *fine)
{
    fine_inlining_stop(fine);
    g_free(fine->trouble);
    g_free(fine);
}

/* /proc does not tell whose data it is: variables that start as zero are in anonymous memory. */
static bool is_in_writable_segment(Memory *memory, uint64_t library, uint64_t address)
{
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    if (!memory_read(memory, library, &header, sizeof header) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_phnum > MAX_SEGMENTS ||
        !memory_read(memory, library + header.e_phoff, segments, header.e_phnum * sizeof *segments))
        return false;
    for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W &&
            address - library - segment->p_vaddr < segment->p_memsz)
            return true;
    }
    return false;
}

static bool is_certain(const FineInlining *fine, Memory *memory, uint64_t address)
{
    const Jvm *jvm = fine->jvm;
    g_autofree char *name =
        memory_string(memory, vm_read(memory, jvm->positions_flag, jvm->layout.flag_name));
    return g_strcmp0(name, POSITIONS_FLAG) == 0 &&
           is_in_writable_segment(memory, fine->libjvm, address) &&
           mappings_have_private_data_at(fine->guard, fine->proc_fd, address);
}

static uint64_t flag_address(const Jvm *jvm, Memory *memory)
{
    return vm_read(memory, jvm->positions_flag, jvm->layout.flag_value);
}

/* All is checked anew through the descriptor that writes, which an exec makes useless. */
static bool write_flag(FineInlining *fine, bool value, GError **error)
{
    g_autoptr(Memory) memory = memory_open_writable(fine->guard, fine->proc_fd);
    if (!memory)
        return fail_errno(error, "its memory cannot be opened for writing");
    uint64_t address = flag_address(fine->jvm, memory);
    uint8_t old = 0;
    if (!is_certain(fine, memory, address) || !memory_read(memory, address, &old, 1) || old > 1)
        return fail(error, "the address of its flag " POSITIONS_FLAG " is not certain");
    if (old == value)
        return true;
    fine->is_ours |= value;
    return memory_write_byte(memory, address, value) ||
           fail_errno(error, "its memory cannot be written");
}

/* Whether the flag is set, by us or by another. */
static bool is_set(const Jvm *jvm)
{
    return memory_number(jvm->memory, flag_address(jvm, jvm->memory), 1) == 1;
}

static bool may_be_set(const Jvm *jvm, double fullness, GError **error)
{
    if (jvm->facts.feature > NEWEST_TESTED_RELEASE)
        return fail(error, "that is untested on JDK %d; update jprof-bpf", jvm->facts.feature);
    if (!jvm->positions_flag || !jvm->layout.flag_origin.size)
        return fail(error, "it has no flag " POSITIONS_FLAG);
    if (!jvm_flag_is_default(jvm, jvm->positions_flag))
        return fail(error, "it runs with -XX:-" POSITIONS_FLAG "; remove that flag");
    return gate_admits_larger_code(fullness, "the flag", error);
}

static void note_trouble(FineInlining *fine, const char *what, const char *why)
{
    if (memory_is_gone(fine->jvm->memory))
        return;
    g_free(fine->trouble);
    fine->trouble = g_strdup_printf("%s: %s", what,
                                    guard_is_paused(fine->guard) ? "its filesystem stalled" : why);
}

void fine_inlining_update(FineInlining *fine)
{
    const Jvm *jvm = fine->jvm;
    uint64_t now = clock_now_ns();
    if (now < fine->next_check_ns)
        return;
    fine->next_check_ns = now + CHECK_INTERVAL_NS;
    bool was_set = is_set(jvm);
    if (was_set && !fine->is_ours)
        return;

    g_autoptr(GError) error = NULL;
    if (may_be_set(jvm, code_cache_fullness(jvm), &error) &&
        (was_set || write_flag(fine, true, &error)))
        return;
    if (guard_is_paused(fine->guard))
        return; /* what could not be read says nothing about it, and the stall has its warning */
    note_trouble(fine, fine->is_ours ? "gets no more fine inlining" : "gets no fine inlining",
                 error->message);
    fine_inlining_stop(fine);
}

void fine_inlining_stop(FineInlining *fine)
{
    g_autoptr(GError) error = NULL;
    if (fine->is_ours && !memory_is_gone(fine->jvm->memory) && !write_flag(fine, false, &error))
        note_trouble(fine, "keeps " POSITIONS_FLAG " set", error->message);
    fine->is_ours = false;
    fine->next_check_ns = NEVER;
}

char *fine_inlining_take_trouble(FineInlining *fine)
{
    return g_steal_pointer(&fine->trouble);
}
