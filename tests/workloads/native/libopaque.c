/* The JNI library of Opaque.java. It is built without unwind tables or frame pointers. */
#include "work.h"

#include <jni.h>
#include <stdbool.h>

/* Calls `function` with the first three arguments, and keeps its frame's place where no rule tells.
 */
void call_opaquely(JNIEnv *env, jclass class, jboolean call_back,
                   void (*function)(JNIEnv *, jclass, jboolean));
__asm__(".text\n"
        ".type call_opaquely, @function\n"
        "call_opaquely:\n"
#ifdef __x86_64__
        "    push %rbx\n"
        "    push %rbp\n"
        "    mov %rsp, %rbx\n"
        "    mov $1, %ebp\n"
        "    and $-256, %rsp\n"
        "    call *%rcx\n"
        "    mov %rbx, %rsp\n"
        "    pop %rbp\n"
        "    pop %rbx\n"
#else
        "    mov x9, sp\n"
        "    sub x10, x9, 32\n"
        "    and sp, x10, -256\n"
        "    stp x29, x30, [sp]\n"
        "    str x9, [sp, 16]\n"
        "    mov x29, 1\n"
        "    blr x3\n"
        "    ldp x29, x30, [sp]\n"
        "    ldr x9, [sp, 16]\n"
        "    mov sp, x9\n"
#endif
        "    ret\n"
        ".size call_opaquely, . - call_opaquely\n");

static void beyond(JNIEnv *env, jclass class, jboolean call_back)
{
    spin();
    if (call_back)
        (*env)->CallStaticVoidMethod(env, class,
                                     (*env)->GetStaticMethodID(env, class, "callback", "()V"));
}

void Java_Opaque_opaque(JNIEnv *env, jclass class, jboolean call_back)
{
    call_opaquely(env, class, call_back, beyond);
}

/* For Foreign.java: like qsort, but it only compares the first two items. */
void opaque_sort(char *items, size_t count, size_t size, void *compare)
{
    call_opaquely((JNIEnv *)items, (jclass)(items + size), false, compare);
}

static void plain_inner(void)
{
    spin();
}

void Java_Opaque_plain(JNIEnv *env, jclass class)
{
    plain_inner();
}
