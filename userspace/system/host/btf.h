/* The description of the kernel's types, by which libbpf fits the sampler to this kernel. */
#pragma once

#include "system/host/finding.h"

/* `path` is that of --btf, or NULL for the kernel's. Whether a file fits shows only in BPF. */
Finding *btf_check(const char *path);

/* False if there is none, or if a file is mounted in its place, which the verifier does not know.
 */
bool btf_is_built_in(void);

/* For BTF by which the sampler cannot be loaded, or reads wrong values. */
Finding *btf_refuse_foreign(const char *path);
