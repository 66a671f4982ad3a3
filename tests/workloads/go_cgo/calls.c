#include "calls.h"

void goCallback(void);

__attribute__((noinline)) void c_spin(void)
{
    for (volatile int i = 0; i < 100000; i++)
        ;
}

void c_nothing(void)
{
}

void c_calls_back(void)
{
    for (int i = 0; i < 5; i++) {
        goCallback();
        c_spin();
    }
    __asm__ volatile(""); /* no tail call */
}
