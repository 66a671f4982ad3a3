/* Loads libraries in turn at one address, ten times a second, for reloader.c and Reloads.java. */
#include <dlfcn.h>
#include <err.h>

#include "work.h"

#define LIFE_CPU_SECONDS 0.05

static void *load(const char *path)
{
    return dlopen(path, RTLD_NOW) ?: (errx(1, "%s", dlerror()), NULL);
}

INLINE void run(void *library, const char *name)
{
    void (*function)(void) = dlsym(library, name);
    clock_t end = clock() + (clock_t)(LIFE_CPU_SECONDS * CLOCKS_PER_SEC);

    while (clock() < end)
        function();
}

static void call_a(void *library)
{
    run(library, "outer_a");
}

static void call_b(void *library)
{
    run(library, "outer_b");
}

static void stay_outside(void)
{
    spin_for(LIFE_CPU_SECONDS);
}

void reload(int turn)
{
    void *library = load(turn % 2 ? "/app/libreloaded_b.so" : "/app/libreloaded_a.so");

    (turn % 2 ? call_b : call_a)(library);
    stay_outside();
    dlclose(library);
}

void Java_Reloads_reload(void *env, void *class, int turn)
{
    reload(turn);
}
