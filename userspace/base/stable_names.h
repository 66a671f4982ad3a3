/*
 * Takes out of a name what a generator or an unpacker chose anew in each run, so that runs and
 * replicas merge. Each function gives a new string, or NULL if there is nothing to take out.
 */
#pragma once

/* Of a method or a source file: `jdk.proxy.$Proxy.run` for `jdk.proxy2.$Proxy14.run`. */
char *stable_java_name(const char *name);

/* `/tmp/librocksdbjni.so` for `/tmp/librocksdbjni8143605581226071935.so`. Folders get a `*`. */
char *stable_path(const char *path);

/* Of native code that is named after its file: `FILE+0x6c0a60`, `[FILE]` or `FILE`. */
char *stable_native_name(const char *name);
