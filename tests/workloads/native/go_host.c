/* go_host LIBRARY: calls a Go library, and once released, for ever and under a new name. */
#include <dlfcn.h>
#include <sys/prctl.h>

#include "work.h"

int main(int argc, char **argv)
{
    void (*call)(void) = dlsym(dlopen(argv[1], RTLD_NOW), "goCallback");

    for (int i = 0; i < 200; i++)
        call();
    await_release();
    prctl(PR_SET_NAME, "released");
    for (;;)
        call();
}
