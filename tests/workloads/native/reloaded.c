/* A library that is built twice: with code at the same addresses, but other names and frames. */
#include "work.h"

static void work(void)
{
    spin();
}

static void inner(void)
{
    void *volatile frame[FRAME_WORDS];

    /* A walk by the other build's rule takes one of these for the return address. */
    for (volatile int i = 0; i < FRAME_WORDS; i++)
        frame[i] = __builtin_return_address(0);
    work();
    (void)frame[0];
}

void outer(void)
{
    inner();
}
