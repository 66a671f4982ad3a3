/* The JNI library of Tenants.java. It tells where HotSpot keeps a method, and its compiled code. */
#include <jni.h>
#include <stdint.h>
#include <string.h>

/* One line of the table in which libjvm describes its structures. */
typedef struct {
    const char *type, *member, *member_type;
    int32_t is_static;
    uint64_t offset;
    void *address;
} VmStruct;

extern const VmStruct *gHotSpotVMStructs;

static const VmStruct *describe(const char *type, const char *member)
{
    const VmStruct *line = gHotSpotVMStructs;
    while (strcmp(line->type, type) != 0 || strcmp(line->member, member) != 0)
        line++;
    return line;
}

/* A Class has its Klass* in a hidden field, and HotSpot's id of a field is its tagged offset. */
static char *klass_of(JNIEnv *env, jclass class)
{
    uintptr_t offset = *(int *)describe("java_lang_Class", "_klass_offset")->address;
    return (char *)(*env)->GetLongField(env, class, (jfieldID)(offset << 2 | 2));
}

/* Its slot is its place among its class's methods, which follow their count. */
char *Java_Tenants_addressOf(JNIEnv *env, jclass unused, jobject method)
{
    jclass type = (*env)->GetObjectClass(env, method);
    jclass holder = (*env)->GetObjectField(
        env, method, (*env)->GetFieldID(env, type, "clazz", "Ljava/lang/Class;"));
    jint slot = (*env)->GetIntField(env, method, (*env)->GetFieldID(env, type, "slot", "I"));
    char **methods =
        *(char ***)(klass_of(env, holder) + describe("InstanceKlass", "_methods")->offset);
    return methods[1 + slot];
}

/* NULL if the method is not compiled. */
void *Java_Tenants_codeOf(JNIEnv *env, jclass unused, char *method)
{
    return *(void **)(method + describe("Method", "_code")->offset);
}
