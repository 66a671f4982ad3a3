/*
 * mover HOW WHAT: moves code to anonymous memory at its own address, at the first line of input,
 * and then works in it for ever. WHAT is `program` or the path of a library with step().
 * HOW is `mremap`, of which the kernel reports nothing, or `mmap`, which works only on a library.
 * With `foreign-` before it, the library's code is replaced by an endless loop.
 */
#include <dlfcn.h>
#include <err.h>
#include <link.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

#ifdef __x86_64__
static const unsigned char endless_loop[] = {0xeb, 0xfe};
#else
static const unsigned char endless_loop[] = {0x00, 0x00, 0x00, 0x14};
#endif

static char *code;
static size_t code_size;

static int find_code(struct dl_phdr_info *file, size_t size, void *function)
{
    for (const ElfW(Phdr) *part = file->dlpi_phdr; part < file->dlpi_phdr + file->dlpi_phnum;
         part++) {
        size_t start = file->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && (size_t)function - start < part->p_memsz) {
            code = (char *)(start - start % getpagesize());
            code_size = start % getpagesize() + part->p_memsz;
        }
    }
    return code != NULL;
}

static void move(char *function, bool by_mremap, bool is_foreign)
{
    dl_iterate_phdr(find_code, function);
    char *copy = mmap(NULL, code_size, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0);
    madvise(copy, code_size, MADV_HUGEPAGE);
    memcpy(copy, code, code_size);
    if (is_foreign)
        memcpy(copy + (function - code), endless_loop, sizeof endless_loop);
    if (!by_mremap) {
        void *place =
            mmap(code, code_size, PROT_READ | PROT_WRITE | PROT_EXEC, ANONYMOUS | MAP_FIXED, -1, 0);
        copy = memcpy(place, copy, code_size);
    }
    __builtin___clear_cache(copy, copy + code_size);
    if (mprotect(copy, code_size, PROT_READ | PROT_EXEC) < 0 ||
        (by_mremap &&
         mremap(copy, code_size, code_size, MREMAP_MAYMOVE | MREMAP_FIXED, code) != code))
        err(1, "cannot move the code");
}

static void own_step(void)
{
    spin();
}

static void before_move(void (*step)(void))
{
    while (poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0)
        step();
}

static void after_move(void (*step)(void))
{
    for (;;)
        step();
}

int main(int argc, char **argv)
{
    void (*step)(void) = own_step;

    if (argv[2][0] == '/')
        step = dlsym(dlopen(argv[2], RTLD_NOW), "step");
    puts("ready");
    fflush(stdout);
    before_move(step);
    move((char *)step, strstr(argv[1], "mremap"), strstr(argv[1], "foreign"));
    puts("moved");
    fflush(stdout);
    after_move(step);
}
