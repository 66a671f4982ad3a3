/* A library to load late, and to strip in several ways. */
#include "work.h"

static void plugin_private(void)
{
    spin_for(0.3);
}

void plugin_run(void)
{
    plugin_private();
}
