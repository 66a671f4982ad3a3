/*
 * capture TID LIBJVM: single-steps a JVM's thread. For each instruction of generated code that it
 * meets, it prints all that the walker needs there, as format.h describes.
 */

#include "tests/captures/format.h"

#include "base/fd.h"
#include "runtime/hotspot/java_process.h"
#include "runtime/hotspot/methods.h"
#include "runtime/hotspot/nmethod.h"
#include "system/process/access.h"

#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#define STEPS 40000
#define LINE_BYTES 64

static Jvm jvm;
static GHashTable *printed_lines; /* address to bytes */
static bool is_walking;

static void print_bytes(const char *kind, uint64_t number, const void *bytes, size_t size)
{
    g_autofree char *text = g_base64_encode(bytes, size);
    printf("%s %" PRIx64 " %s\n", kind, number, text);
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker gives these their names. */
bool __real_memory_read(Memory *memory, uint64_t address, void *to, size_t size);

bool __wrap_memory_read(Memory *memory, uint64_t address, void *to, size_t size)
{
    for (uint64_t at = address & -LINE_BYTES; is_walking && at < address + size; at += LINE_BYTES) {
        char line[LINE_BYTES];
        const char *printed = g_hash_table_lookup(printed_lines, GSIZE_TO_POINTER(at));
        if (!__real_memory_read(memory, at, line, sizeof line) ||
            (printed && memcmp(printed, line, sizeof line) == 0))
            continue;
        print_bytes("memory", at, line, sizeof line);
        g_hash_table_insert(printed_lines, GSIZE_TO_POINTER(at), g_memdup2(line, sizeof line));
    }
    return __real_memory_read(memory, address, to, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void inspect(pid_t tid, const char *libjvm)
{
    static Guard guard;
    scoped_fd int proc_fd = proc_open(tid, NULL);
    scoped_fd int fd = open(libjvm, O_RDONLY);
    g_autoptr(ElfDigest) digest = elf_digest_read(fd, NULL, 0);
    g_autoptr(Mappings) mappings = mappings_read(&guard, proc_fd);
    jvm.memory = memory_open(&guard, proc_fd);
    for (guint i = 0; digest && mappings && i < mappings->len; i++) {
        const Mapping *code = mappings_at(mappings, i);
        uint64_t bias = 0;
        if (code == find_library(mappings, HOTSPOT_RUNTIME.library) &&
            elf_digest_bias(digest, code->start, code->end, code->offset, &bias) &&
            jvm_inspect(&jvm, digest->exports, bias, NULL) == JVM_READY)
            return;
    }
    errx(1, "cannot read the JVM");
}

static void print_name(const struct raw_frame *frame, GHashTable *named)
{
    uint64_t key = captured_name_key(frame);
    if (!key || !g_hash_table_add(named, GSIZE_TO_POINTER(key)))
        return;
    bool is_compiled = frame->kind != RAW_INTERPRETED;
    g_autoptr(JavaMethod) method = is_compiled ? NULL : method_read(&jvm, key);
    g_autofree char *name =
        is_compiled ? nmethod_name(&jvm, frame->address - frame->blob_offset, key) : NULL;
    if (method || name)
        printf("name %" PRIx64 " %s\n", key, name ?: method->name);
}

static struct registers walked_registers(const struct user_regs_struct *all)
{
#ifdef __x86_64__
    return (struct registers){all->rip, all->rsp, all->rbp, all->rax, all->rbx,
                              all->rdx, all->rdi, all->r11, all->r13};
#else
    const unsigned long long *x = all->regs;
    return (struct registers){all->pc,
                              all->sp,
                              x[29],
                              x[30],
                              x[9],
                              x[12],
                              x[13],
                              x[19],
                              x[20],
                              x[22],
                              .address_mask = (1ULL << 48) - 1};
#endif
}

/* A signal that stopped it is passed on. */
static struct registers step(pid_t tid)
{
    static long pending;
    int status = 0;
    struct user_regs_struct all;
    if (ptrace(PTRACE_SINGLESTEP, tid, 0, pending) < 0 || waitpid(tid, &status, __WALL) < 0 ||
        ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &(struct iovec){&all, sizeof all}) < 0)
        err(1, "cannot step");
    pending = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
    return walked_registers(&all);
}

static void capture(pid_t tid)
{
    HostWalker *walker = captured_walker_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    for (int i = 0; i < STEPS; i++) {
        struct registers now = step(tid);
        uint64_t place = now.pc ^ now.sp << 32;
        if (now.pc < jvm.entry.code_cache.start || now.pc >= jvm.entry.code_cache.end ||
            !g_hash_table_add(seen, GSIZE_TO_POINTER(place)))
            continue;
        is_walking = true;
        UserStack stack = walk_captured(walker, &jvm.entry, jvm.memory, now);
        is_walking = false;
        for (uint32_t frame = 0; frame < stack.count; frame++)
            print_name(&stack.frames[frame], named);
        print_bytes("sample", 0, &now, sizeof now);
    }
    host_walker_free(walker);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: capture TID LIBJVM");
    pid_t tid = (pid_t)g_ascii_strtoull(argv[1], NULL, 10);
    inspect(tid, argv[2]);
    print_bytes("jvm", 0, &jvm.entry, sizeof jvm.entry);
    printed_lines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (ptrace(PTRACE_SEIZE, tid, 0, 0) < 0 || ptrace(PTRACE_INTERRUPT, tid, 0, 0) < 0 ||
        waitpid(tid, NULL, __WALL) < 0)
        err(1, "cannot stop thread %d", tid);
    capture(tid);
    return 0;
}
