/* What the collector needs of its host. `jprof-bpf doctor` shows each finding, and its fix. */
#pragma once

#include "system/host/finding.h"

#include <linux/capability.h>

/* All that a recording needs. The error is one line with the cause and the fix. */
bool host_check(bool assume_fixed_kernel, const char *btf_path, GError **error);

/* After host_check() has passed: adds a line for each thing that a recording will lack here. */
void host_add_warnings(GPtrArray *warnings, bool wants_helper);

/* privileges.c: the capabilities that a recording needs, and what is lost without each. */
Finding *privileges_check(void);

bool privileges_include(int capability);

/* NULL if they allow a look into other processes; else the id of the check that says why not. */
const char *privileges_obstacle(void);

/* Adds the lines that give a container this capability, and those that every recording needs. */
Finding *privileges_add_fix(Finding *finding, int capability);

/* kernel.c: the kernels on which the sampler can run. */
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

/* btf.c: `path` is that of --btf, or NULL for the kernel's. Only BPF can tell if a file fits. */
Finding *btf_check(const char *path);

/* False if there is none, or if a file that the verifier does not know is mounted in its place. */
bool btf_is_built_in(void);

/* For BTF by which the sampler cannot be loaded, or reads wrong values. */
Finding *btf_refuse_foreign(const char *path);

/* scheduler.c: a lack is a failure if it `is_needed`, and else a warning. */
Finding *scheduler_check(bool is_needed, const char *btf_path);

/* The part of that which a thread dump needs. */
Finding *scheduler_check_listing(bool is_needed, const char *btf_path);

bool scheduler_has_exit_tracepoint(void);

/* A new string with this kernel's name for finish_task_switch(), or NULL. */
char *scheduler_switch_function(void);

/* namespaces.c: which processes and cgroups the collector can see from where it runs. */
typedef enum {
    NAMESPACE_USER,
    NAMESPACE_PID,
    NAMESPACE_CGROUP,
} NamespaceKind;

/* Whether we are in the kernel's first namespace of that kind. Needs /proc. */
bool namespace_is_the_hosts(NamespaceKind kind);

/* /proc must be that of our PID namespace, or samples would lead to other processes' files. */
Finding *namespaces_check_proc(void);

Finding *namespaces_check_pids(void);
Finding *namespaces_check_cgroups(void);

/* confinement.c: what can hold back even root. */
Finding *confinement_check_user_namespace(void);

/* Not tried without CAP_SYS_ADMIN, with which the runtimes' default filters allow more. */
Finding *confinement_check_seccomp(void);

/* Whether our seccomp filter would kill this process for a call that a recording makes. */
bool confinement_is_deadly(void);

/* Not tried if securityfs is not mounted and no perf event can be opened. */
Finding *confinement_check_lockdown(void);

/* Reads the memory of a child of its own, and opens pid 1's root folder. */
Finding *confinement_check_other_processes(void);

/* name_sources.c: whether the files below --host-root give containers their names. */
Finding *name_sources_check(const char *host_root);

/* Names the containers that run now, as a recording would. */
Finding *name_sources_check_containers(const char *host_root);

/* Why the kernel refuses, though host_check() has passed. This one is for EPERM from loading. */
Finding *refusal_of_bpf(void);

/* For any error of a perf event. */
Finding *refusal_of_perf(const GError *error);

/* `error` is that of opening the clocks. */
Finding *refusal_of_clocks(unsigned frequency_hz, const GError *error);

/* `error` is that of process_events_new(). */
Finding *refusal_of_process_events(const GError *error);
