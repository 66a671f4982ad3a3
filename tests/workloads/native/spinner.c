/* Runs for ever. */
#include "work.h"

static void keep_busy(void)
{
    spin();
}

int main(void)
{
    for (;;)
        keep_busy();
}
