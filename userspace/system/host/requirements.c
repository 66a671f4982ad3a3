#include "system/host/requirements.h"

#include "system/host/btf.h"
#include "system/host/confinement.h"
#include "system/host/kernel.h"
#include "system/host/namespaces.h"
#include "system/host/privileges.h"

bool host_check(const HostOverrides *overrides, GError **error)
{
    return finding_passes(privileges_check(), error) &&
           finding_passes(kernel_check(overrides->assume_fixed_kernel), error) &&
           finding_passes(btf_check(overrides->btf_path), error) &&
           finding_passes(namespaces_check_proc(), error) &&
           finding_passes(confinement_check_user_namespace(), error) &&
           finding_passes(confinement_check_seccomp(), error) &&
           finding_passes(confinement_check_lockdown(), error);
}

void host_add_warnings(GPtrArray *warnings, bool wants_helper)
{
    Finding *(*const checks[])(void) = {privileges_check, confinement_check_seccomp,
                                        confinement_check_other_processes};
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        g_autoptr(Finding) finding = checks[i]();
        if (finding->status == CHECK_WARNING && (wants_helper || !finding->costs_only_helper))
            g_ptr_array_add(warnings, g_steal_pointer(&finding->message));
    }
}
