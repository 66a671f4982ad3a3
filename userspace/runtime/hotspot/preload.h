/*
 * Reads the libraries of the JDK that a command is likely to start, before it runs. Otherwise that
 * takes longer than a JVM needs to start, and a short-lived one is gone before it can be named.
 */
#pragma once

#include "runtime/native/module.h"

/* A new array of paths. It is empty unless `command` is a JDK's program, or a script. */
GPtrArray *preload_find_libraries(const char *command);

/* Call it again when the cache has loaded them: only then are their debug files known. */
void preload_request(ModuleCache *modules, const GPtrArray *libraries, Share *share);
