/* The JVMTI helper: its entry points, and the events that become lines of the perf map. */
#include "jvmhelper/jvmti.h"
#include "jvmhelper/map_writer.h"
#include "jvmhelper/safe_releases.h"
#include "jvmhelper/system.h"

#include <linux/memfd.h>
#include <linux/mman.h>

#define EXPORTED __attribute__((visibility("default")))

/* Before this release, enabling the event for stubs can abort the JVM (JDK-8212155). */
#define FIRST_JDK_WITH_SAFE_STUB_EVENTS 17

/* On JDK 8, GenerateEvents can crash the JVM while the sweeper runs (JDK-8212160). */
#define FIRST_JDK_THAT_CAN_LIST_CODE 11

#define HOTSPOT_VERSION_OF_JDK8 25

static ControlPage *control;
static Jvmti *environment; /* one for all starts: the JVM keeps a little of each for good */
static bool reports_stubs;
static bool jvm_can_list_code;

static int set_code_events(Jvmti *jvmti, bool on)
{
    int error = (*jvmti)->set_event_notification_mode(jvmti, on, EVENT_COMPILED_METHOD_LOAD, NULL);
    if (!error && reports_stubs)
        error =
            (*jvmti)->set_event_notification_mode(jvmti, on, EVENT_DYNAMIC_CODE_GENERATED, NULL);
    return error;
}

/*
 * Events are on exactly while the writer is active. The lock keeps a late callback from switching
 * off what a new start has just switched on.
 */
static int match_events_to_writer(Jvmti *jvmti)
{
    static Mutex lock;
    static bool are_on;
    mutex_lock(&lock);
    bool wanted = writer_is_active(control);
    int error = wanted == are_on ? 0 : set_code_events(jvmti, wanted);
    are_on = wanted;
    mutex_unlock(&lock);
    return error;
}

static void spell_method_name(Jvmti *jvmti, void *method, Spelling *name)
{
    void *klass = NULL;
    char *signature = NULL;
    char *method_name = NULL;
    if ((*jvmti)->get_method_declaring_class(jvmti, method, &klass) != 0 ||
        (*jvmti)->get_class_signature(jvmti, klass, &signature, NULL) != 0)
        return;
    if ((*jvmti)->get_method_name(jvmti, method, &method_name, NULL, NULL) == 0) {
        size_t length = 0;
        while (signature[length])
            length++;
        if (length > 2 && signature[0] == 'L') /* Ljava/util/HashMap; */
            spell_method(name, signature + 1, length - 2, method_name);
        (*jvmti)->deallocate(jvmti, method_name);
    }
    (*jvmti)->deallocate(jvmti, signature);
}

static void on_compiled_method(Jvmti *jvmti, void *method, int32_t size, const void *code,
                               int32_t location_count, const void *locations, const void *info)
{
    if (writer_is_active(control) && size > 0) {
        char bytes[MAX_NAME_LENGTH];
        Spelling name = {.bytes = bytes, .capacity = sizeof bytes};
        spell_method_name(jvmti, method, &name);
        writer_append(control, code, size, &name);
    }
    if (!writer_is_active(control))
        match_events_to_writer(jvmti);
}

/* Runs on whichever thread made the stub, in the midst of its work, so it never calls the JVM. */
static void on_stub(Jvmti *jvmti, const char *stub_name, const void *code, int32_t size)
{
    if (!writer_is_active(control) || size <= 0)
        return;
    char bytes[MAX_NAME_LENGTH];
    Spelling name = {.bytes = bytes, .capacity = sizeof bytes};
    spell_text(&name, "[stub] ");
    spell_text(&name, stub_name ? stub_name : "unnamed");
    writer_append(control, code, size, &name);
}

/* Events go on before any listing, so that no code falls between the two. */
static void follow_code(Jvmti *jvmti)
{
    static const JvmtiCapabilities needed = {{CAN_GENERATE_COMPILED_METHOD_LOAD_EVENTS}};
    int error = (*jvmti)->add_capabilities(jvmti, &needed);
    if (!error)
        error = match_events_to_writer(jvmti);
    if (error)
        writer_stop(control, WRITER_JVM_REFUSED, error);
}

/* This holds up safepoints for as long as it takes. */
static void have_jvm_list_code(Jvmti *jvmti)
{
    int error = reports_stubs ? (*jvmti)->generate_events(jvmti, EVENT_DYNAMIC_CODE_GENERATED) : 0;
    if (!error)
        error = (*jvmti)->generate_events(jvmti, EVENT_COMPILED_METHOD_LOAD);
    if (error)
        writer_stop(control, WRITER_JVM_REFUSED, error);
}

static void follow(Jvmti *jvmti)
{
    if (writer_begin(control, true))
        follow_code(jvmti);
    match_events_to_writer(jvmti);
}

static void resume(Jvmti *jvmti)
{
    writer_end_listing(control);
    match_events_to_writer(jvmti);
}

static void start(Jvmti *jvmti)
{
    if (writer_begin(control, false))
        follow_code(jvmti);
    if (writer_is_active(control) && jvm_can_list_code)
        have_jvm_list_code(jvmti);
    resume(jvmti);
}

/*
 * No collector reads the JVM's memory here. JDK 8 has compiled nothing yet, and later releases only
 * a few methods of their own start-up, of which JVMTI tells in no other way.
 */
static void on_vm_init(Jvmti *jvmti, void *jni, void *thread)
{
    start(jvmti);
}

static int open_environment(JavaVm *vm)
{
    static const JvmtiCallbacks callbacks = {
        .vm_init = on_vm_init,
        .compiled_method_load = on_compiled_method,
        .dynamic_code_generated = on_stub,
    };
    if (environment)
        return 0;
    Jvmti *jvmti = NULL;
    int32_t version = 0;
    int error = (*vm)->get_env(vm, &jvmti, JVMTI_VERSION_1_0);
    if (!error)
        error = (*jvmti)->get_version_number(jvmti, &version);
    if (!error)
        error = (*jvmti)->set_event_callbacks(jvmti, &callbacks, sizeof callbacks);
    if (error)
        return error;
    reports_stubs = JVMTI_MAJOR_VERSION(version) >= FIRST_JDK_WITH_SAFE_STUB_EVENTS;
    jvm_can_list_code = JVMTI_MAJOR_VERSION(version) >= FIRST_JDK_THAT_CAN_LIST_CODE;
    environment = jvmti;
    return 0;
}

/* Returns 0 or an errno. The seals let a collector map the page without fear of SIGBUS. */
static int create_control_page(void)
{
    long fd = SYSTEM_CALL(memfd_create, CONTROL_PAGE_NAME, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0)
        return (int)-fd;
    long result = SYSTEM_CALL(ftruncate, fd, sizeof *control);
    if (result == 0)
        result = SYSTEM_CALL(fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL);
    if (result == 0)
        result = SYSTEM_CALL(mmap, NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, fd);
    SYSTEM_CALL(close, fd);
    if (result < 0)
        return (int)-result;
    control = (ControlPage *)result;
    return 0;
}

static int prepare(const char *library_path)
{
    if (control)
        return 0;
    int error = create_control_page();
    for (size_t i = 0; control && library_path[i] && i + 1 < sizeof control->library_path; i++)
        control->library_path[i] = library_path[i];
    return error;
}

typedef void Step(Jvmti *jvmti);

static void take_step(JavaVm *vm, Step *step)
{
    int phase = 0;
    int error = open_environment(vm);
    if (!error)
        error = (*environment)->get_phase(environment, &phase);
    if (!error && phase == JVMTI_PHASE_LIVE) {
        step(environment);
        return;
    }
    /* The attach listener answers before JVMTI is up. */
    control->error_number = error;
    control->status = !error || error == JNI_EDETACHED ? WRITER_JVM_STARTING : WRITER_JVM_REFUSED;
}

static bool are_equal(const char *left, const char *right)
{
    for (; *left && *left == *right; left++)
        right++;
    return *left == *right;
}

static Step *step_named(const char *option)
{
    if (are_equal(option, HELPER_OPTION_FOLLOW))
        return follow;
    if (are_equal(option, HELPER_OPTION_RESUME))
        return resume;
    return are_equal(option, HELPER_OPTION_START) ? start : NULL;
}

EXPORTED int Agent_OnAttach(JavaVm *vm, const char *option, void *reserved)
{
    if (option && option[0] == '/')
        return prepare(option);
    Step *step = option ? step_named(option) : NULL;
    if (!step || !control || control->is_permanent)
        return EINVAL;
    take_step(vm, step);
    return 0;
}

/* Reads the next of the numbers in "11.0.9.1-internal", or 0 once there is none. */
static int next_number(const char **text)
{
    int number = 0;
    for (; **text >= '0' && **text <= '9' && number < 100000; ++*text)
        number = number * 10 + (**text - '0');
    *text += **text == '.';
    return number;
}

/* JDK 8 gives HotSpot's own version, as in "25.332-b09", and has JVMTI 1.2. */
static bool release_is_safe(Jvmti *jvmti)
{
    int32_t jvmti_version = 0;
    char *version = NULL;
    if ((*jvmti)->get_version_number(jvmti, &jvmti_version) != 0 ||
        (*jvmti)->get_system_property(jvmti, "java.vm.version", &version) != 0)
        return false;
    const char *rest = version;
    int feature = next_number(&rest);
    int update = next_number(&rest);
    if (JVMTI_MAJOR_VERSION(jvmti_version) == 1)
        feature = feature == HOTSPOT_VERSION_OF_JDK8 ? 8 : 0;
    else
        update = next_number(&rest);
    (*jvmti)->deallocate(jvmti, version);
    return update >= oldest_safe_update(feature);
}

/* Any result but 0 would keep the JVM from starting. */
EXPORTED int Agent_OnLoad(JavaVm *vm, const char *option, void *reserved)
{
    if (control) /* given twice */
        return 0;
    /* No collector's gate has seen this JVM. */
    if (open_environment(vm) != 0 || !release_is_safe(environment))
        return 0;
    create_control_page();
    if (!control)
        return 0;
    control->is_permanent = true;
    control->size_limit = MAP_SIZE_LIMIT;
    int error = (*environment)->set_event_notification_mode(environment, true, EVENT_VM_INIT, NULL);
    if (error)
        writer_stop(control, WRITER_JVM_REFUSED, error);
    return 0;
}

/* The JVM calls this when it shuts down, but not when it crashes. */
EXPORTED void Agent_OnUnload(JavaVm *vm)
{
    if (!control)
        return;
    control->saw_orderly_exit = true;
    writer_stop(control, WRITER_JVM_EXITING, 0);
}
