/*
 * A JVMTI agent that prints a line whenever another agent calls GenerateEvents. For Listed.java it
 * makes that call itself, and writes what the JVM lists to /tmp/listed-by-jvm as a perf map.
 */
#include <jvmti.h>
#include <stdio.h>

static jvmtiEnv *spy;
static jvmtiError (*generate_events)(jvmtiEnv *, jvmtiEvent);
static _Thread_local FILE *listing; /* events of new code come on other threads */

static jvmtiError tell_and_generate_events(jvmtiEnv *jvmti, jvmtiEvent event)
{
    dprintf(1, "GenerateEvents\n");
    return generate_events(jvmti, event);
}

static void on_method(jvmtiEnv *jvmti, jmethodID method, jint size, const void *code,
                      jint location_count, const jvmtiAddrLocationMap *locations, const void *info)
{
    char *name = NULL;
    if (listing && (*jvmti)->GetMethodName(jvmti, method, &name, NULL, NULL) == 0)
        fprintf(listing, "%lx %x %s\n", (unsigned long)code, size, name);
}

static void on_stub(jvmtiEnv *jvmti, const char *name, const void *code, jint size)
{
    if (listing && size > 0)
        fprintf(listing, "%lx %x [stub] %s\n", (unsigned long)code, size, name);
}

JNIEXPORT void Java_Listed_listCode(JNIEnv *jni, jclass class)
{
    jvmtiCapabilities needed = {.can_generate_compiled_method_load_events = 1};
    jvmtiEventCallbacks callbacks = {.CompiledMethodLoad = on_method,
                                     .DynamicCodeGenerated = on_stub};
    jvmtiEvent events[] = {JVMTI_EVENT_COMPILED_METHOD_LOAD, JVMTI_EVENT_DYNAMIC_CODE_GENERATED};
    jint version = 0;
    (*spy)->GetVersionNumber(spy, &version);
    int has_stubs = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR >= 17;
    (*spy)->AddCapabilities(spy, &needed);
    (*spy)->SetEventCallbacks(spy, &callbacks, sizeof callbacks);
    listing = fopen("/tmp/listed-by-jvm", "w");
    for (int i = 0; i < 1 + has_stubs; i++) {
        (*spy)->SetEventNotificationMode(spy, JVMTI_ENABLE, events[i], NULL);
        generate_events(spy, events[i]);
    }
    fclose(listing);
    listing = NULL;
}

/* All agents share one table of functions. */
JNIEXPORT jint Agent_OnLoad(JavaVM *vm, char *option, void *reserved)
{
    if ((*vm)->GetEnv(vm, (void **)&spy, JVMTI_VERSION_1_0) != JNI_OK)
        return JNI_ERR;
    generate_events = (*spy)->GenerateEvents;
    ((struct jvmtiInterface_1_ *)*spy)->GenerateEvents = tell_and_generate_events;
    return JNI_OK;
}
