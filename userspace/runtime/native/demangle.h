/* Names of C++ and Rust functions as their programmers know them. */
#pragma once

/* Without parameters. NULL if the name is not mangled, or would be too long for a symbol table. */
char *demangle(const char *name);
