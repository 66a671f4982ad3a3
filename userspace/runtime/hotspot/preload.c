#include "runtime/hotspot/preload.h"

#include "base/fd.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

/* JDK 8 has a folder for the architecture. */
static const char *const library_folders[] = {"lib", "lib/amd64", "jre/lib/amd64", "lib/aarch64",
                                              "jre/lib/aarch64"};
static const char *const library_names[] = {
    "server/libjvm.so", "libjli.so", "jli/libjli.so", "libjava.so", "libjimage.so", "libzip.so",
};

static void add_if_present(GPtrArray *libraries, const char *path)
{
    char *real = realpath(path, NULL);
    if (real)
        g_ptr_array_add(libraries, real);
}

static void add_jdk_of(GPtrArray *libraries, const char *program)
{
    g_autofree char *real = program ? realpath(program, NULL) : NULL;
    g_autofree char *bin = real ? g_path_get_dirname(real) : NULL;
    for (size_t i = 0; bin && i < G_N_ELEMENTS(library_folders); i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(library_names); j++) {
            g_autofree char *path =
                g_build_filename(bin, "..", library_folders[i], library_names[j], NULL);
            add_if_present(libraries, path);
        }
    }
}

static bool is_script(const char *program)
{
    char start[2];
    scoped_fd int fd = program ? open(program, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    return fd >= 0 && read(fd, start, sizeof start) == sizeof start && memcmp(start, "#!", 2) == 0;
}

/* As the start scripts of Maven, Gradle and most servers find it. */
static char *java_of_scripts(void)
{
    const char *home = g_getenv("JAVA_HOME");
    return home && *home ? g_build_filename(home, "bin/java", NULL)
                         : g_find_program_in_path("java");
}

static void add_own_library(GPtrArray *libraries, const void *address)
{
    Dl_info found;
    if (dladdr(address, &found))
        add_if_present(libraries, found.dli_fname);
}

GPtrArray *preload_find_libraries(const char *command)
{
    GPtrArray *libraries = g_ptr_array_new_with_free_func(free);
    g_autofree char *program = g_find_program_in_path(command);
    g_autofree char *java = is_script(program) ? java_of_scripts() : NULL;
    add_jdk_of(libraries, java ?: program);
    if (libraries->len > 0) {
        add_own_library(libraries, dlsym(RTLD_NEXT, "clone"));        /* the C library */
        add_own_library(libraries, (const void *)getauxval(AT_BASE)); /* the loader */
    }
    return libraries;
}

void preload_request(ModuleCache *modules, const GPtrArray *libraries, Share *share)
{
    scoped_fd int root_fd = open("/", O_PATH | O_CLOEXEC);
    Guard own = {0};
    for (guint i = 0; i < libraries->len; i++) {
        const char *path = libraries->pdata[i];
        g_auto(ModuleFiles) files = {
            .fds = {open(path, O_PATH | O_CLOEXEC)}, .count = 1, .guard = &own};
        const Module *plain = module_cache_get(modules, &files, share, true);
        if (plain && plain->state == MODULE_READY)
            module_files_add_debug(&files, plain, root_fd, path);
        if (files.count > 1)
            module_cache_get(modules, &files, share, true);
    }
}
