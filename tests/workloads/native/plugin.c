/* A library to load late, and to strip in several ways. */
#include "work.h"

static void private_function(void)
{
    spin_for(0.3);
}

void plugin_run(void)
{
    private_function();
}
