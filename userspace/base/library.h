/* A shared library that only a service loads, as linking it would slow the start of each worker. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *file;         /* as dlopen() takes it */
    const char *option;       /* that needs it */
    const char *package;      /* Debian's */
    const char *const *names; /* of the functions, NULL last */
} Library;

/* List the functions in an X macro. With these it expands to `names`, and to a struct's members. */
#define LIBRARY_NAME(function) #function,
#define LIBRARY_POINTER(function) typeof(function) *(function);

/* Fills a struct that has a LIBRARY_POINTER for each of the names, in their order. */
bool library_load(const Library *library, void *pointers, GError **error);

/* Whether library_load() would succeed. It is tried in a child, so this process stays without. */
bool library_check(const Library *library, GError **error);
