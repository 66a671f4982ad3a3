/* Preloaded into jprof-bpf, this leaves the attaching of the scheduler's hooks to rigs.hooks. */

#include <bpf/libbpf.h>
#include <dlfcn.h>
#include <string.h>

/* jprof-bpf takes it for a link, and libbpf for an error code, which it does not try to destroy. */
#define NO_LINK ((struct bpf_link *)-1)

struct bpf_link *bpf_program__attach(const struct bpf_program *program)
{
    typeof(bpf_program__attach) *attach = dlsym(RTLD_NEXT, "bpf_program__attach");
    return strstr(bpf_program__name(program), "wall_") ? NO_LINK : attach(program);
}
