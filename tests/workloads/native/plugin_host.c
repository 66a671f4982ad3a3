/* plugin_host LIBRARY...: once released, loads, runs and unloads each library in turn. */
#include <dlfcn.h>
#include <err.h>

#include "work.h"

static void run_plugin(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    void (*run)(void) = library ? dlsym(library, "plugin_run") : NULL;

    if (!run)
        errx(1, "%s", dlerror());
    run();
    dlclose(library);
}

int main(int argc, char **argv)
{
    await_release();
    for (int i = 1; i < argc; i++)
        run_plugin(argv[i]);
    return 0;
}
