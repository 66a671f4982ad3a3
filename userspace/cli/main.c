#include <stdio.h>

int main(void)
{
    puts("jprof-bpf " JPROF_VERSION);
    return 0;
}
