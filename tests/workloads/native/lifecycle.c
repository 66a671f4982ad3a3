/* lifecycle PROGRAM [ARGUMENT...]: once released, works, forks a child that works, and then
 * becomes PROGRAM. */
#include <err.h>
#include <sys/wait.h>
#include <unistd.h>

#include "work.h"

static void before_fork(void)
{
    spin_for(0.3);
}

static void in_child(void)
{
    spin_for(0.3);
}

int main(int argc, char **argv)
{
    await_release();
    before_fork();
    if (fork() == 0) {
        in_child();
        return 0;
    }
    wait(NULL);
    execvp(argv[1], &argv[1]);
    err(1, "%s", argv[1]);
}
