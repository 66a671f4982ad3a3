#include "system/host/checks.h"

#include <criterion/criterion.h>

static bool accepts(const KernelNames *names, bool assume_fixed)
{
    return finding_passes(kernel_judge(names, assume_fixed), NULL);
}

#define UPSTREAM(release)                                                                          \
    {                                                                                              \
        release, "#1 SMP PREEMPT_DYNAMIC Thu Jun 29 08:00:00 UTC 2023", NULL                       \
    }

Test(kernel, one_before_5_10_is_refused_even_if_fixed)
{
    const KernelNames old[] = {
        UPSTREAM("5.9.16"),
        UPSTREAM("4.18.0-553.16.1.el8_10.x86_64"),
        {"5.4.0-150-generic", "#167-Ubuntu SMP", "Ubuntu 5.4.0-150.167-generic 5.4.233\n"},
        {"2.6.61-50-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.176-1 (2026-07-02)", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(old); i++)
        cr_expect_not(accepts(&old[i], true), "%s", old[i].release);
}

Test(kernel, those_from_before_the_lock_up_or_with_its_fix_are_accepted)
{
    const KernelNames safe[] = {
        UPSTREAM("5.10.0"),
        UPSTREAM("5.18.19"),
        UPSTREAM("6.1.36"),
        UPSTREAM("6.3.10"),
        UPSTREAM("6.4.0"),
        UPSTREAM("6.1.38-59.109.amzn2023.aarch64"),
        UPSTREAM("6.1.58+"),
        UPSTREAM("6.1.73-flatcar"),
        UPSTREAM("5.14.0-284.30.1.el9_2.x86_64"),
        UPSTREAM("5.14.0-362.24.1.el9_3.x86_64"),
        UPSTREAM("5.14.0-427.13.1.el9_4.aarch64"),
        UPSTREAM("5.14.0-570.32.1.el9_6.x86_64"),
        {"6.1.0-50-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.176-1 (2026-07-02)", NULL},
        {"6.1.0-17-rt-amd64", "#1 SMP PREEMPT_RT Debian 6.1.69-1 (2023-12-30)", NULL},
        {"6.1.0-0.deb11.11-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.38-4~bpo11+1", NULL},
        {"6.1.0-rpi7-rpi-v8", "#1 SMP PREEMPT Debian 1:6.1.63-1+rpt1 (2023-11-24)", NULL},
        {"5.15.0-91-generic", "#101-Ubuntu SMP", "Ubuntu 5.15.0-91.101-generic 5.15.131\n"},
        {"6.1.0-1036-oem", "#36-Ubuntu SMP", "Ubuntu 6.1.0-1036.36-oem 6.1.78\n"},
        {"6.2.0-36-generic", "#37-Ubuntu SMP", "Ubuntu 6.2.0-36.37-generic 6.2.16\n"},
        {"6.2.16-20-pve", "#1 SMP PREEMPT_DYNAMIC PMX 6.2.16-20", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(safe); i++)
        cr_expect(accepts(&safe[i], false), "%s", safe[i].release);
}

Test(kernel, those_that_may_lock_up_need_an_override)
{
    const KernelNames affected[] = {
        UPSTREAM("5.19.0"),
        UPSTREAM("6.0.19"),
        UPSTREAM("6.1.35"),
        UPSTREAM("6.2.16"),
        UPSTREAM("6.3.9"),
        UPSTREAM("6.1.25-37.47.amzn2023.x86_64"),
        UPSTREAM("5.14.0-362.8.1.el9_3.x86_64"),
        UPSTREAM("5.14.0-362.18.1.el9_3.aarch64"),
        UPSTREAM("5.14.0-354.el9.x86_64"),
        UPSTREAM("5.14.0-383.el9.x86_64"),
        {"6.1.0-9-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.27-1 (2023-05-08)", NULL},
        {"6.1.0-0.deb11.7-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.20-2~bpo11+1", NULL},
        {"6.1.20", "#1 SMP built on Debian 12.1", NULL},
        {"5.19.0-50-generic", "#50-Ubuntu SMP", "Ubuntu 5.19.0-50.50-generic 5.19.17\n"},
        {"6.1.0-1015-oem", "#15-Ubuntu SMP", "Ubuntu 6.1.0-1015.15-oem 6.1.29\n"},
        {"6.2.0-35-generic", "#35-Ubuntu SMP", "Ubuntu 6.2.0-35.35-generic 6.2.16\n"},
        {"6.2.0-1009-aws", "#9-Ubuntu SMP", "Ubuntu 6.2.0-1009.9-aws 6.2.16\n"},
        {"6.2.0-060200-generic", "#202302191831 SMP PREEMPT_DYNAMIC", NULL},
        {"6.2.16-12-pve", "#1 SMP PREEMPT_DYNAMIC PMX 6.2.16-12 (2023-09-04T13:21Z)", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(affected); i++) {
        cr_expect_not(accepts(&affected[i], false), "%s", affected[i].release);
        cr_expect(accepts(&affected[i], true), "%s", affected[i].release);
    }
}

Test(kernel, the_refusal_names_the_vendors_fixed_build)
{
    g_autoptr(Finding) finding =
        kernel_judge(&(KernelNames)UPSTREAM("5.14.0-362.8.1.el9_3.x86_64"), false);
    cr_assert(strstr(finding->message, "use Linux 5.14.0-362.24.1 "), "%s", finding->message);
}
