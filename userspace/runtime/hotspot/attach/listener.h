/* HotSpot's attach listener: how to wake it without harm, and how to talk to it. */
#pragma once

#include "runtime/hotspot/attach/job.h"

/* Checks that the JVM listens, and then fills in FD_SOCKET, or that SIGQUIT is safe. */
bool listener_check(Job *job, GError **error);

/*
 * Makes the JVM listen, by SIGQUIT unless it has FD_SOCKET, and makes sure that the socket is its
 * own and answers. Call right after listener_check(), with the lock on /tmp held since before that.
 * Fills in FD_SOCKET, and returns as the JVM's user. The wait for the answer ends early if the job
 * is cancelled through `channel`.
 */
bool listener_open(Job *job, int channel, GError **error);

/*
 * Has the JVM load the library at `path` and pass it `option`. Call as the JVM's user. Sets
 * `is_unanswered` if the JVM may still carry that out.
 */
bool listener_load(Job *job, const char *path, const char *option, GError **error);

/* Whether `reply` is a JVM's answer to a load that succeeded. */
bool listener_reply_is_success(const char *reply);
