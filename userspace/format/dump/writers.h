/*
 * The two forms of a thread dump, which docs/threads.md describes. Its text can be hundreds of
 * times its size in memory, so none is kept. The caller checks the stream for errors.
 */
#pragma once

#include "profile/thread_dump.h"

#include <stdio.h>

/* In jstack's layout. No name can start a line or an escape code. */
void thread_dump_write_text(const ThreadDump *dump, FILE *out);

void thread_dump_write_json(const ThreadDump *dump, FILE *out);
