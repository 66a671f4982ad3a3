#include "system/launch/group_witness.h"

#include "base/fd.h"
#include "system/process/proc_text.h"

#include <signal.h>
#include <sys/wait.h>

void group_witness_start(GroupWitness *witness)
{
    *witness = (GroupWitness){.input = -1};
    GSpawnFlags flags =
        G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL;
    g_spawn_async_with_pipes("/", (char *[]){"/bin/cat", NULL}, (char *[]){NULL}, flags, NULL, NULL,
                             &witness->pid, &witness->input, NULL, NULL, NULL);
}

void group_witness_stop(GroupWitness *witness)
{
    /* If it has been reaped already, its pid may be another process's. */
    if (witness->pid && waitpid(witness->pid, NULL, WNOHANG) == 0) {
        kill(witness->pid, SIGKILL);
        waitpid(witness->pid, NULL, 0);
    }
    fd_clear(&witness->input);
}

static uint64_t pending_signals(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d", pid);
    g_autofree char *status = text_read(path, "status");
    g_auto(GStrv) words = text_field(status, "ShdPnd:");
    return words[0] ? g_ascii_strtoull(words[0], NULL, 16) : 0;
}

/* A pending signal cannot be taken back, so a new witness is needed to see the next. */
static void take_pending(GroupWitness *witness)
{
    if (!pending_signals(witness->pid))
        return;
    GroupWitness old = *witness;
    group_witness_start(witness);
    witness->unclaimed = old.unclaimed | pending_signals(old.pid);
    group_witness_stop(&old);
}

bool group_witness_saw(GroupWitness *witness, int number)
{
    take_pending(witness);
    uint64_t bit = 1ULL << (number - 1);
    bool saw = witness->unclaimed & bit;
    witness->unclaimed &= ~bit;
    return saw;
}

void group_witness_forget_own(GroupWitness *witness)
{
    take_pending(witness);
    if (witness->unclaimed)
        witness->unclaimed &= pending_signals(getpid());
}
