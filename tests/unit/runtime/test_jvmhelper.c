/* The built library, loaded into the test's own process and driven by a stand-in for the JVM. */
#include "base/fd.h"
#include "jvmhelper/jvmti.h"
#include "runtime/hotspot/attach/control_page.h"
#include "system/process/access.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>

#define OLD_LINE "1000 20 shop.Cart$$Lambda.old\n"

static const JvmtiCallbacks *callbacks;
static bool event_is_on[EVENT_DYNAMIC_CODE_GENERATED + 1];
static int jdk_release = 11;
static const char *vm_version = "11.0.15+10";
static int phase_now = JVMTI_PHASE_LIVE;
static Jvmti environment;

static void *library;
static ControlPage *control;
static char map_path[64];

/* A method is its name; NULL is one whose class has been unloaded. */
static void compile(const char *method, uintptr_t address)
{
    if (event_is_on[EVENT_COMPILED_METHOD_LOAD])
        callbacks->compiled_method_load(&environment, (void *)method, 0x20, (void *)address, 0,
                                        NULL, NULL);
}

static int set_mode(Jvmti *jvmti, int enable, JvmtiEvent event, void *thread, ...)
{
    event_is_on[event] = enable;
    return 0;
}

static int deallocate(Jvmti *jvmti, void *memory)
{
    g_free(memory);
    return 0;
}

static int get_signature(Jvmti *jvmti, void *klass, char **signature, char **generic)
{
    *signature = g_strdup("Lshop/Cart$$Lambda$7.0x0000000800c01234;");
    return 0;
}

static int get_name(Jvmti *jvmti, void *method, char **name, char **signature, char **generic)
{
    *name = g_strdup(method);
    return method == NULL;
}

static int get_class(Jvmti *jvmti, void *method, void **klass)
{
    return 0;
}

static int get_version(Jvmti *jvmti, int32_t *version)
{
    *version = 0x30000000 | jdk_release << 16;
    return 0;
}

static int get_property(Jvmti *jvmti, const char *name, char **value)
{
    *value = g_strdup(vm_version);
    return 0;
}

static int set_callbacks(Jvmti *jvmti, const JvmtiCallbacks *given, int32_t size)
{
    callbacks = given;
    return 0;
}

static int generate_events(Jvmti *jvmti, JvmtiEvent event)
{
    if (event == EVENT_COMPILED_METHOD_LOAD)
        compile("old", 0x1000);
    else
        callbacks->dynamic_code_generated(jvmti, "Interpreter", (void *)0x500, 0x10);
    return 0;
}

static int get_phase(Jvmti *jvmti, int *phase)
{
    *phase = phase_now;
    return 0;
}

static int add_capabilities(Jvmti *jvmti, const JvmtiCapabilities *capabilities)
{
    return 0;
}

static int get_env(JavaVm *vm, Jvmti **jvmti, int32_t version)
{
    static const struct JvmtiFunctions functions = {
        .set_event_notification_mode = set_mode,
        .deallocate = deallocate,
        .get_class_signature = get_signature,
        .get_method_name = get_name,
        .get_method_declaring_class = get_class,
        .get_version_number = get_version,
        .set_event_callbacks = set_callbacks,
        .generate_events = generate_events,
        .get_system_property = get_property,
        .get_phase = get_phase,
        .add_capabilities = add_capabilities,
    };
    environment = &functions;
    *jvmti = &environment;
    return 0;
}

static void call(const char *entry_point, const char *option)
{
    static const struct JavaVmFunctions functions = {.get_env = get_env};
    static JavaVm vm = &functions;
    int (*function)(JavaVm *, const char *, void *) = dlsym(library, entry_point);
    cr_assert_eq(function(&vm, option, NULL), 0);
}

static void set_up(void)
{
    g_snprintf(map_path, sizeof map_path, "/tmp/perf-%d.map", getpid());
    unlink(map_path);
    library = dlopen(BUILD_DIR "/libjprof-helper.so", RTLD_NOW);
    cr_assert(library, "%s", dlerror());
}

static void tear_down(void)
{
    unlink(map_path);
}

TestSuite(jvmhelper, .init = set_up, .fini = tear_down);

static void prepare(void)
{
    call("Agent_OnAttach", "/tmp/helper.so");
    scoped_fd int proc_fd = proc_open(getpid(), NULL);
    g_autofree char *maps = proc_read(proc_fd, "maps", NULL);
    cr_assert(control_page_is_in(maps));
    scoped_fd int fd = control_page_open(proc_fd, maps, O_RDWR, NULL);
    if (fd < 0 && errno == EPERM)
        cr_skip_test("/proc/PID/map_files needs privileges");
    control = control_page_map(fd, NULL);
    cr_assert(control);
    control->size_limit = MAP_SIZE_LIMIT;
    control_page_renew_lease(control);
}

static WriterStatus start(void)
{
    if (!control)
        prepare();
    call("Agent_OnAttach", HELPER_OPTION_START);
    return control->status;
}

static void expect_map(const char *expected)
{
    g_autofree char *text = NULL;
    cr_assert(g_file_get_contents(map_path, &text, NULL, NULL));
    cr_expect_str_eq(text, expected);
}

static void put_map(const char *text)
{
    scoped_fd int fd = open(map_path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    cr_assert_eq(write(fd, text, strlen(text)), (ssize_t)strlen(text));
}

static void expect_stop_at_next_event(WriterStatus cause)
{
    compile("late", 0x9000);
    cr_expect_eq(control->status, cause);
    cr_expect_not(event_is_on[EVENT_COMPILED_METHOD_LOAD]);
}

Test(jvmhelper, writes_old_code_then_new_and_keeps_nothing_open)
{
    int lowest_free_fd = dup(STDERR_FILENO);
    close(lowest_free_fd);
    cr_expect_eq(start(), WRITER_CURRENT);
    compile("new\n", 0x2000);
    expect_map(MAP_MARKER OLD_LINE "2000 20 shop.Cart$$Lambda.new_\n");
    cr_expect_eq(dup(STDERR_FILENO), lowest_free_fd);
    cr_expect_not(event_is_on[EVENT_DYNAMIC_CODE_GENERATED]);
}

#define LISTED_LINE "2000 20 Listed.fromMemory\n"

static void follow_and_list(void)
{
    if (!control)
        prepare();
    call("Agent_OnAttach", HELPER_OPTION_FOLLOW);
    cr_assert_eq(control->status, WRITER_LISTING);
    compile("early", 0x2000);
    expect_map(MAP_MARKER);
    put_map(MAP_MARKER LISTED_LINE);
}

Test(jvmhelper, puts_its_first_lines_after_the_collectors_listing)
{
    for (int run = 0; run < 2; run++) {
        follow_and_list();
        call("Agent_OnAttach", HELPER_OPTION_RESUME);
        cr_expect_eq(control->status, WRITER_CURRENT);
        compile("late", 0x3000);
        expect_map(MAP_MARKER LISTED_LINE "2000 20 shop.Cart$$Lambda.early\n"
                                          "3000 20 shop.Cart$$Lambda.late\n");
    }
}

Test(jvmhelper, counts_the_listing_against_the_size_limit)
{
    follow_and_list();
    control->size_limit = strlen(MAP_MARKER LISTED_LINE) + 20;
    call("Agent_OnAttach", HELPER_OPTION_RESUME);
    cr_expect_eq(control->status, WRITER_MAP_FULL);
    cr_expect_not(event_is_on[EVENT_COMPILED_METHOD_LOAD]);
}

Test(jvmhelper, cleans_up_after_a_collector_that_died_while_it_listed)
{
    follow_and_list();
    control_page_end_lease(control);
    expect_stop_at_next_event(WRITER_LEASE_ENDED);
    cr_expect_neq(access(map_path, F_OK), 0);
}

Test(jvmhelper, does_not_take_another_tools_map_for_the_listing)
{
    follow_and_list();
    put_map("1 1 other\n");
    call("Agent_OnAttach", HELPER_OPTION_RESUME);
    cr_expect_eq(control->status, WRITER_MAP_FOREIGN);
    expect_map("1 1 other\n");
}

Test(jvmhelper, stops_rather_than_drop_a_line_that_it_holds_back)
{
    follow_and_list();
    for (int i = 0; i < 40000; i++)
        compile("early", 0x2000);
    expect_stop_at_next_event(WRITER_LISTING_LATE);
}

Test(jvmhelper, stops_when_the_collector_says_so)
{
    start();
    control_page_stop(control, WRITER_CODE_CACHE_FULL, 0);
    expect_stop_at_next_event(WRITER_CODE_CACHE_FULL);
    expect_map(MAP_MARKER OLD_LINE);
}

Test(jvmhelper, never_has_jdk_8_list_its_code)
{
    jdk_release = 1;
    cr_expect_eq(start(), WRITER_CURRENT);
    expect_map(MAP_MARKER);
}

Test(jvmhelper, marks_stubs_from_17)
{
    jdk_release = 17;
    start();
    expect_map(MAP_MARKER "500 10 [stub] Interpreter\n" OLD_LINE);
}

Test(jvmhelper, writes_a_line_even_for_code_that_it_cannot_name)
{
    start();
    g_autofree char *long_name = g_strnfill(2000, 'a');
    compile(NULL, 0x2000);
    compile(long_name, 0x3000);
    g_autofree char *expected = g_strdup_printf(
        MAP_MARKER OLD_LINE "2000 20 [unknown java]\n3000 20 shop.Cart$$Lambda.%.1024s\u2026\n",
        long_name);
    expect_map(expected);
}

Test(jvmhelper, waits_for_the_live_phase)
{
    phase_now = 6;
    cr_expect_eq(start(), WRITER_JVM_STARTING);
    cr_expect_neq(access(map_path, F_OK), 0);
}

Test(jvmhelper, stops_and_cleans_up_without_a_lease_and_can_start_again)
{
    start();
    control_page_end_lease(control);
    expect_stop_at_next_event(WRITER_LEASE_ENDED);
    cr_expect_neq(access(map_path, F_OK), 0);

    control_page_renew_lease(control);
    cr_expect_eq(start(), WRITER_CURRENT);
    expect_map(MAP_MARKER OLD_LINE);
}

Test(jvmhelper, stops_when_its_map_is_unlinked)
{
    start();
    unlink(map_path);
    expect_stop_at_next_event(WRITER_MAP_REMOVED);
}

Test(jvmhelper, stops_at_the_size_limit)
{
    start();
    control->size_limit = strlen(MAP_MARKER OLD_LINE) + 1;
    expect_stop_at_next_event(WRITER_MAP_FULL);
    expect_map(MAP_MARKER OLD_LINE);
}

Test(jvmhelper, leaves_its_map_to_a_tool_that_rewrites_it)
{
    start();
    put_map("1 1 other\n");
    expect_stop_at_next_event(WRITER_MAP_FOREIGN);
    expect_map("1 1 other\n");
}

Test(jvmhelper, leaves_another_tools_map_a_link_and_a_fifo_alone)
{
    put_map("1 1 other\n");
    cr_expect_eq(start(), WRITER_MAP_FOREIGN);
    expect_map("1 1 other\n");

    unlink(map_path);
    cr_assert_eq(symlink("/dev/null", map_path), 0);
    cr_expect_eq(start(), WRITER_MAP_FOREIGN);

    unlink(map_path);
    cr_assert_eq(mkfifo(map_path, 0600), 0);
    cr_expect_eq(start(), WRITER_MAP_FOREIGN);
    cr_expect_not(event_is_on[EVENT_COMPILED_METHOD_LOAD]);
}

Test(jvmhelper, replaces_a_map_of_ours_only_once_nobody_uses_it)
{
    put_map(MAP_MARKER "1000 20 Dead.method\n");
    int user = open(map_path, O_RDONLY);
    flock(user, LOCK_SH);
    cr_expect_eq(start(), WRITER_MAP_IN_USE);
    close(user);
    cr_expect_eq(start(), WRITER_CURRENT);
    expect_map(MAP_MARKER OLD_LINE);
}

Test(jvmhelper, needs_no_lease_under_agentpath)
{
    call("Agent_OnLoad", NULL);
    cr_assert(event_is_on[EVENT_VM_INIT]);
    callbacks->vm_init(&environment, NULL, NULL);
    compile("new", 0x2000);
    expect_map(MAP_MARKER OLD_LINE "2000 20 shop.Cart$$Lambda.new\n");
}

static bool starts_under_agentpath(int jvmti_major, const char *version)
{
    jdk_release = jvmti_major;
    vm_version = version;
    call("Agent_OnLoad", NULL);
    return event_is_on[EVENT_VM_INIT];
}

Test(jvmhelper, stays_off_under_agentpath_in_a_release_that_it_can_crash)
{
    cr_expect_not(starts_under_agentpath(1, "25.372-b07"));
    cr_expect_not(starts_under_agentpath(1, "24.400-b01"));
    cr_expect_not(starts_under_agentpath(11, "11.0.14.1+1-LTS"));
    cr_expect_not(starts_under_agentpath(11, "11+28"));
    cr_expect_not(starts_under_agentpath(20, "20.0.2+9"));
    cr_expect_not(starts_under_agentpath(21, "openj9-0.48.0"));
    cr_expect_not(starts_under_agentpath(21, ""));
    cr_expect(starts_under_agentpath(1, "25.382-b05"));
}
