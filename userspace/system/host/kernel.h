/* The kernels on which the sampler can run. */
#pragma once

#include "system/host/finding.h"

typedef struct {
    const char *release;   /* `uname -r` */
    const char *version;   /* `uname -v` */
    const char *signature; /* Ubuntu's /proc/version_signature, or NULL */
} KernelNames;

/* `assume_fixed`: the user vouches that it has the fix for the lock-up. */
Finding *kernel_check(bool assume_fixed);

/* The same for the kernel with these names. */
Finding *kernel_judge(const KernelNames *names, bool assume_fixed);

bool kernel_charges_bpf_to_memlock(void);
