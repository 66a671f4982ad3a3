/* The JNI library of Chains.java. */
#include "work.h"

static void native_inner(void)
{
    spin();
}

static void native_outer(void)
{
    native_inner();
}

void Java_Chains_nativeMethod(void *env, void *class)
{
    native_outer();
}
