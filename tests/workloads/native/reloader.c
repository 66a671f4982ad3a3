/* reloader STEP: with 1, loads two libraries in turn. With 2, loads the same one each time. */
#include <dlfcn.h>
#include <stdlib.h>

#include "work.h"

int main(int argc, char **argv)
{
    void (*reload)(int) = dlsym(dlopen("/app/libreloader.so", RTLD_NOW), "reload");

    await_release();
    for (int turn = 0;; turn += (int)strtol(argv[1], NULL, 10))
        reload(turn);
}
