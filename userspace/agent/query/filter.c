#include "agent/query/filter.h"

#include "base/messages.h"
#include "profile/editing.h"
#include "system/container/cgroup_mounts.h"

#define MAX_NAMES_LISTED 8

/* With the name of a hierarchy, on hosts that have cgroup v1. */
#define MOUNT_POINT                                                                                \
    "^/sys/fs/cgroup(/(unified|systemd|cpu|cpuacct|cpu,cpuacct|cpuset|memory|pids))?(/|$)"

typedef enum {
    VERDICT_UNDECIDED, /* not selected so far, but a later window may name it */
    VERDICT_SELECTED,
    VERDICT_LEFT_OUT,
} Verdict;

typedef struct {
    Container names; /* as selectors take them; first, so that they can be given candidates */
    const MergedContainer *container;
    Verdict verdict;
    bool is_counted; /* in `selected_count` */
} Candidate;

static char *plain_cgroup_path(const char *given)
{
    /* Exactly two slashes at the start would be kept, as POSIX asks. */
    g_autofree char *rooted = g_strconcat("///", given, NULL);
    g_autofree char *path = g_canonicalize_filename(rooted, NULL);
    g_autoptr(GRegex) mount_point = g_regex_new(MOUNT_POINT, G_REGEX_RAW, 0, NULL);
    return g_regex_replace_literal(mount_point, path, -1, 0, "/", 0, NULL);
}

void filter_init(Filter *filter, const Targets *targets, Merge *merge)
{
    *filter = (Filter){
        .targets = targets,
        .merge = merge,
        .cgroups = g_ptr_array_new_with_free_func(g_free),
        .candidates = g_ptr_array_new_with_free_func(g_free),
        .unseen_pids = g_hash_table_new(NULL, NULL),
    };
    for (char **given = targets->cgroups; given && *given; given++)
        g_ptr_array_add(filter->cgroups, plain_cgroup_path(*given));
    for (guint i = 0; i < targets->pids->len; i++)
        g_hash_table_add(filter->unseen_pids,
                         GINT_TO_POINTER(g_array_index(targets->pids, pid_t, i)));
}

void filter_clear(Filter *filter)
{
    g_ptr_array_unref(filter->cgroups);
    g_ptr_array_unref(filter->candidates);
    g_hash_table_unref(filter->unseen_pids);
}

static bool is_in_cgroup(const Container *names, const char *path)
{
    return names->cgroup && cgroup_path_below(names->cgroup, path);
}

static bool passes_cgroups(const Filter *filter, const Container *names)
{
    for (guint i = 0; i < filter->cgroups->len; i++) {
        if (is_in_cgroup(names, filter->cgroups->pdata[i]))
            return true;
    }
    return filter->cgroups->len == 0;
}

/* As in a recording, a pod without a name may be one that --exclude means. */
static bool may_be_excluded(const NameSelectors *selectors, const Container *names)
{
    return selectors->excludes && container_lacks_pod_name(names);
}

static bool passes_names(const NameSelectors *selectors, const Container *names)
{
    return name_selectors_include(selectors, names) && !name_selectors_exclude(selectors, names) &&
           !may_be_excluded(selectors, names);
}

static GStrv complete_ids(const Filter *filter, GPtrArray *among)
{
    char **containers = filter->targets->names.containers;
    return containers ? name_selectors_complete_ids(containers, among) : NULL;
}

/* The first digits of its id select it for now, but may turn out to be the name of another. */
static Verdict judge(const Filter *filter, Candidate *candidate)
{
    if (!passes_cgroups(filter, &candidate->names))
        return VERDICT_LEFT_OUT;
    g_autoptr(GPtrArray) alone = g_ptr_array_new();
    g_ptr_array_add(alone, candidate);
    NameSelectors selectors = filter->targets->names;
    g_auto(GStrv) containers = complete_ids(filter, alone);
    selectors.containers = containers;
    if (passes_names(&selectors, &candidate->names))
        return VERDICT_SELECTED;
    return identity_lacks_name(&candidate->container->identity) ? VERDICT_UNDECIDED
                                                                : VERDICT_LEFT_OUT;
}

static void set_verdict(Candidate *candidate, Verdict verdict)
{
    candidate->verdict = verdict;
    if (verdict != VERDICT_LEFT_OUT)
        return;
    print_verbose("%s: left out, as the targets do not select it", candidate->names.name);
    merged_container_drop(candidate->container);
}

/* Judges it anew if it has got a name. */
static void update(Filter *filter, Candidate *candidate)
{
    const ProfileIdentity *identity = &candidate->container->identity;
    bool has_pod = identity->pod && identity->namespace;
    Container old = candidate->names;
    candidate->names = (Container){
        .cgroup = (char *)identity->cgroup,
        .name = (char *)identity->name,
        .id = (char *)identity->container_id,
        .pod_uid = (char *)identity->pod_uid,
        .own_name = (char *)identity->container,
        .image = (char *)identity->image,
        .pod = has_pod ? (char *)identity->pod : NULL,
        .namespace = (char *)identity->namespace,
        .is_sandbox = has_pod && g_strcmp0(identity->container, "POD") == 0,
    };
    const Container *new = &candidate->names;
    if (new->name != old.name || new->own_name != old.own_name || new->pod != old.pod)
        set_verdict(candidate, judge(filter, candidate));
}

/* NULL for a container that has had no sample in the range. */
static Candidate *find_candidate(Filter *filter, const Profile *profile)
{
    const MergedContainer *container =
        merge_find_container(filter->merge, profile, profile->samples->len > 0);
    if (!container)
        return NULL;
    if (container->index == filter->candidates->len)
        g_ptr_array_add(filter->candidates,
                        g_memdup2(&(Candidate){.container = container}, sizeof(Candidate)));
    update(filter, filter->candidates->pdata[container->index]);
    return filter->candidates->pdata[container->index];
}

static bool passes_pids(const Filter *filter, pid_t pid)
{
    const GArray *pids = filter->targets->pids;
    for (guint i = 0; i < pids->len; i++) {
        if (g_array_index(pids, pid_t, i) == pid)
            return true;
    }
    return false;
}

static void keep_only_pids(Filter *filter, Profile *profile)
{
    size_t kept = 0;
    for (size_t i = 0; i < profile->samples->len; i++) {
        pid_t pid = (pid_t)profile_labels(profile, profile_sample(profile, i))->pid;
        g_hash_table_remove(filter->unseen_pids, GINT_TO_POINTER(pid));
        if (passes_pids(filter, pid))
            profile_edit_samples(profile)[kept++] = *profile_sample(profile, i);
    }
    profile_recount(profile, kept);
    for (size_t i = profile->jvms->len; i-- > 0;) {
        if (!passes_pids(filter, profile_jvm(profile, i)->pid))
            g_array_remove_index(profile->jvms, i);
    }
}

GPtrArray *filter_apply(Filter *filter, Recording *window)
{
    GPtrArray *profiles = g_ptr_array_new();
    for (size_t i = 0; i < window->profiles->len; i++) {
        Profile *profile = recording_profile(window, i);
        Candidate *candidate = find_candidate(filter, profile);
        if (filter->targets->pids->len > 0)
            keep_only_pids(filter, profile);
        if (!candidate || candidate->verdict == VERDICT_LEFT_OUT)
            continue;
        g_ptr_array_add(profiles, profile);
        if (!candidate->is_counted && candidate->verdict == VERDICT_SELECTED &&
            profile->samples->len > 0) {
            candidate->is_counted = true;
            filter->selected_count++;
        }
    }
    return profiles;
}

bool filter_lacks_names(const Filter *filter)
{
    for (guint i = 0; i < filter->candidates->len; i++) {
        if (identity_lacks_name(
                &((const Candidate *)filter->candidates->pdata[i])->container->identity))
            return true;
    }
    return false;
}

static void explain_unseen_pids(Filter *filter, GPtrArray *warnings)
{
    for (guint i = 0; i < filter->targets->pids->len; i++) {
        pid_t pid = g_array_index(filter->targets->pids, pid_t, i);
        if (g_hash_table_remove(filter->unseen_pids, GINT_TO_POINTER(pid)))
            g_ptr_array_add(warnings, g_strdup_printf("--pid %d has no sample in this range; it "
                                                      "must be a process's id as the agent saw it",
                                                      pid));
    }
}

/* A container or a unit, unlike a bare cgroup, has the samples of the cgroups below its own. */
static bool holds_as_part(const Container *names, const char *path)
{
    return names->cgroup && !g_str_equal(names->cgroup, "/") &&
           !g_str_equal(names->cgroup, names->name) && cgroup_path_below(path, names->cgroup);
}

static bool check_cgroup(const Filter *filter, const char *path, GPtrArray *warnings,
                         GError **error)
{
    const Container *whole = NULL;
    for (guint i = 0; i < filter->candidates->len; i++) {
        const Container *names = filter->candidates->pdata[i];
        if (is_in_cgroup(names, path))
            return true;
        if (holds_as_part(names, path) && (!whole || is_in_cgroup(names, whole->cgroup)))
            whole = names;
    }
    if (whole)
        return fail(error,
                    "the store does not keep %s apart from the rest of %s; give --cgroup %s, "
                    "or --pid",
                    path, whole->name, whole->cgroup);
    g_ptr_array_add(warnings, g_strdup_printf("--cgroup %s matches nothing", path));
    return true;
}

bool filter_settle(Filter *filter, GPtrArray *warnings, GError **error)
{
    for (guint i = 0; i < filter->candidates->len; i++)
        update(filter, filter->candidates->pdata[i]);
    NameSelectors selectors = filter->targets->names;
    g_auto(GStrv) containers = complete_ids(filter, filter->candidates);
    selectors.containers = containers;
    unsigned doubtful = 0;
    for (guint i = 0; i < filter->candidates->len; i++) {
        Candidate *candidate = filter->candidates->pdata[i];
        doubtful += candidate->verdict == VERDICT_UNDECIDED &&
                    may_be_excluded(&selectors, &candidate->names) &&
                    name_selectors_include(&selectors, &candidate->names);
        if (candidate->verdict == VERDICT_UNDECIDED ||
            (candidate->verdict == VERDICT_SELECTED &&
             !passes_names(&selectors, &candidate->names)))
            set_verdict(candidate, VERDICT_LEFT_OUT);
    }
    if (doubtful > 0)
        g_ptr_array_add(warnings, g_strdup_printf("--exclude also leaves out %u container%s whose "
                                                  "pod has no name in the store",
                                                  doubtful, doubtful == 1 ? "" : "s"));
    name_selectors_explain_misses(&selectors, filter->candidates, warnings);
    explain_unseen_pids(filter, warnings);
    for (guint i = 0; i < filter->cgroups->len; i++) {
        if (!check_cgroup(filter, filter->cgroups->pdata[i], warnings, error))
            return false;
    }
    return true;
}

char *filter_describe(const Filter *filter)
{
    guint count = filter->candidates->len;
    if (count == 0)
        return NULL;
    GString *list = g_string_new(NULL);
    for (guint i = 0; i < MIN(count, MAX_NAMES_LISTED); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "",
                               ((const Candidate *)filter->candidates->pdata[i])->names.name);
    if (count > MAX_NAMES_LISTED)
        g_string_append_printf(list, " and %u more", count - MAX_NAMES_LISTED);
    return g_string_free(list, false);
}
