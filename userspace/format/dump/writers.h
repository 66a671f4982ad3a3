/* The two forms of a thread dump, which docs/threads.md describes. Both return a new string. */
#pragma once

#include "profile/thread_dump.h"

/* In jstack's layout. No name can start a line or an escape code. */
char *thread_dump_as_text(const ThreadDump *dump);

char *thread_dump_as_json(const ThreadDump *dump);
