#include "system/host/checks.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>

#define VERSION(major, minor, patch) ((major)*INT64_C(1000000) + (minor)*INT64_C(1000) + (patch))

/* Builds of a vendor's kernel whose upstream version says nothing about the lock-up. */
typedef struct {
    const char *release_glob; /* the build's number follows the first dash */
    int64_t first_affected;
    int64_t first_fixed;
    const char *fixed_release;
} VendorSeries;

static const VendorSeries VENDOR_SERIES[] = {
    /* RHEL 9.3 backported the bug. Nothing is known of CentOS Stream's builds around it. */
    {"5.14.0-362.*.el9*", VERSION(362, 0, 0), VERSION(362, 24, 1), "5.14.0-362.24.1"},
    {"5.14.0-*.el9*", VERSION(285, 0, 0), VERSION(427, 13, 1), "5.14.0-427.13.1"},
    /* Ubuntu mended its 6.2, but not its builds of upstream's, such as 6.2.0-060200. */
    {"6.2.0-3?-generic*", 0, VERSION(36, 0, 0), "6.2.0-36"},
    /* Proxmox builds on Ubuntu's. */
    {"6.2.16-*-pve", 0, VERSION(20, 0, 0), "6.2.16-20"},
};

static int64_t parse_version(const char *text)
{
    int major = 0;
    int minor = 0;
    int patch = 0;
    sscanf(text, "%6d.%3d.%3d", &major, &minor, &patch);
    return VERSION(major, minor, patch);
}

/* As in "#1 SMP Debian 6.1.76-1 (2024-02-01)". Raspberry Pi OS puts an epoch, "1:", before it. */
static const char *find_debians_version(const KernelNames *names)
{
    const char *word = strstr(names->version, "Debian ");
    if (!word)
        return NULL;
    const char *number = word + strlen("Debian ");
    const char *after_digits = number + strspn(number, G_CSET_DIGITS);
    return *after_digits == ':' ? after_digits + 1 : number;
}

/* As in "Ubuntu 6.1.0-1015.15-oem 6.1.29". */
static const char *find_ubuntus_version(const KernelNames *names)
{
    return names->signature ? strrchr(names->signature, ' ') : NULL;
}

/* Debian's and Ubuntu's releases, such as 6.1.0-50, hide the patch level. */
static int64_t upstream_version(const KernelNames *names)
{
    int64_t stated = parse_version(names->release);
    int64_t hidden = parse_version(find_debians_version(names) ?: find_ubuntus_version(names) ?: "");
    return hidden / VERSION(0, 1, 0) == stated / VERSION(0, 1, 0) ? hidden : stated;
}

/*
 * From 5.19 until commit d319f344561d, the check of a copy from user memory takes a lock that the
 * interrupted code may hold. Returns the release to update to, or NULL if this one is safe.
 */
static const char *find_fixed_release(const KernelNames *names)
{
    for (size_t i = 0; i < G_N_ELEMENTS(VENDOR_SERIES); i++) {
        const VendorSeries *series = &VENDOR_SERIES[i];
        if (!g_pattern_match_simple(series->release_glob, names->release))
            continue;
        int64_t build = parse_version(strchr(names->release, '-') + 1);
        bool is_affected = build >= series->first_affected && build < series->first_fixed;
        return is_affected ? series->fixed_release : NULL;
    }
    int64_t version = upstream_version(names);
    if (version >= VERSION(5, 19, 0) && version < VERSION(6, 1, 36))
        return "6.1.36";
    return version >= VERSION(6, 2, 0) && version < VERSION(6, 3, 10) ? "6.3.10" : NULL;
}

Finding *kernel_judge(const KernelNames *names, bool assume_fixed)
{
    if (parse_version(names->release) < VERSION(5, 10, 0))
        return finding_new(CHECK_FAILED, "kernel %s is too old: use Linux 5.10 or later",
                           names->release);
    const char *fixed_release = find_fixed_release(names);
    if (!fixed_release || assume_fixed)
        return finding_new(CHECK_OK, "Linux %s", names->release);
    /*
     * The option is not offered as a line to paste: without the kernel's fix it can hang the host.
     */
    return finding_new(CHECK_FAILED,
                       "sampling can lock up kernel %s: use Linux %s or its latest update, or pass "
                       "--assume-fixed-kernel if yours has commit d319f344561d",
                       names->release, fixed_release);
}

Finding *kernel_check(bool assume_fixed)
{
    struct utsname kernel;
    uname(&kernel);
    g_autofree char *signature = NULL;
    g_file_get_contents("/proc/version_signature", &signature, NULL, NULL);
    return kernel_judge(&(KernelNames){kernel.release, kernel.version, signature}, assume_fixed);
}

bool kernel_charges_bpf_to_memlock(void)
{
    struct utsname kernel;
    uname(&kernel);
    return parse_version(kernel.release) < VERSION(5, 11, 0);
}
