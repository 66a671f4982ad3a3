/* What the targets that make or read ELF digests share. */
#pragma once

#include "runtime/native/elf_digest.h"

/* One of the files that rules.mk makes from samples/library.S. */
GBytes *sample_bytes(const char *name);
int sample_open(const char *name);

/* Uses all of it as the collector does, and asserts what the collector relies on. */
void digest_check(const ElfDigest *digest);

bool digest_has_function(const ElfDigest *digest, const char *name);
