#include "agent/push/push.h"

#include "agent/push/http.h"
#include "agent/push/credentials.h"
#include "agent/push/secret.h"
#include "agent/push/sender.h"
#include "base/capabilities.h"
#include "base/fd.h"

#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>

#define MAX_TENANT_BYTES 150 /* Pyroscope's limit */
#define GRACE_MS (SENDER_STOP_MS + 1000)

enum {
    ARGUMENT_STORE = 1,
    ARGUMENT_URL,
    ARGUMENT_FORMAT,
    ARGUMENT_TENANT,
    ARGUMENT_LABELS
};
enum {
    FD_COUNTERS = CHILD_FIRST_FD,
    FD_KEEPER
};

static char *environment_secret;

static const WireFormat *format_of(const PushOptions *options)
{
    return wire_format_find(options->format ?: "pyroscope");
}

static bool check_nothing_needs_url(const PushOptions *options, GError **error)
{
    const char *option = options->format                       ? "--push-format"
                         : options->labels && *options->labels ? "--label"
                         : options->tenant                     ? "--push-tenant"
                         : options->ca_file                    ? "--push-ca"
                         : options->secret_file                ? "--push-secret"
                                                               : NULL;
    return !option || fail(error, "%s does nothing without --push URL", option);
}

static bool check_tenant(const char *tenant, GError **error)
{
    size_t length = 0;
    while (g_ascii_isgraph(tenant[length]))
        length++;
    return (!tenant[length] && length <= MAX_TENANT_BYTES) ||
           fail(error, "--push-tenant takes up to %d ASCII letters, digits and punctuation marks",
                MAX_TENANT_BYTES);
}

static bool check_encryption(const PushOptions *options, const Endpoint *endpoint, GError **error)
{
    if (endpoint->is_encrypted)
        return true;
    if (options->ca_file)
        return fail(error, "--push-ca needs an https URL");
    return endpoint->is_loopback || !(options->secret_file || environment_secret) ||
           fail(error, "%s would cross the network unencrypted: give --push an https URL",
                options->secret_file ? "--push-secret" : SECRET_VARIABLE);
}

bool push_check_options(const PushOptions *options, GError **error)
{
    if (!environment_secret)
        environment_secret = secret_take_from_environment();
    if (!options->url)
        return check_nothing_needs_url(options, error);
    const WireFormat *format = format_of(options);
    if (!format)
        return fail(error, "--push-format takes pyroscope or otlp, not \"%s\"", options->format);
    g_auto(Endpoint) endpoint = {0};
    return endpoint_parse(options->url, format, &endpoint, error) &&
           check_encryption(options, &endpoint, error) &&
           (!options->tenant || check_tenant(options->tenant, error)) &&
           (!options->labels || wire_check_labels((const char *const *)options->labels, error));
}

bool push_check_library(GError **error)
{
    return http_check(error);
}

static bool must_become(uid_t owner)
{
    return owner != geteuid() && owner != 0;
}

/* Without CAP_KILL, another user's process would get no SIGTERM, and would outlive the agent. */
static bool check_can_push_as(uid_t owner, GError **error)
{
    uint64_t needed = 1U << CAP_SETUID | 1U << CAP_SETGID | 1U << CAP_KILL;
    return !must_become(owner) || (capabilities_effective() & needed) == needed ||
           fail(error,
                "--push runs as user %u, who owns the store; that takes CAP_SETUID, CAP_SETGID "
                "and CAP_KILL",
                owner);
}

Service *push_start(const PushOptions *options, const char *store_path, int counters_fd,
                    GError **error)
{
    struct stat store;
    if (stat(store_path, &store) == 0 && !check_can_push_as(store.st_uid, error))
        return NULL;
    KeeperSources sources = {environment_secret, options->secret_file, options->ca_file};
    scoped_fd int keeper = keeper_start(&sources, error);
    Counters *counters = keeper >= 0 ? counters_map(counters_fd, error) : NULL;
    if (!counters)
        return NULL;
    counters->push.is_enabled = true;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "push", store_path, options->url, format_of(options)->name,
                            options->tenant ?: "", NULL);
    if (options->labels)
        g_strv_builder_addv(builder, (const char **)options->labels);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    ServiceRequest request = {
        .name = "push",
        .arguments = (const char *const *)arguments,
        .fds = (int[]){counters_fd, keeper},
        .fd_count = 2,
        .grace_ms = GRACE_MS,
    };
    return service_start(&request, error);
}

static bool become(uid_t user, gid_t group)
{
    pid_t agent = getppid();
    /* The change makes the kernel forget that we die with the agent. */
    return setgroups(0, NULL) == 0 && setresgid(group, group, group) == 0 &&
           setresuid(user, user, user) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 &&
           getppid() == agent;
}

/* The folders above the store may be closed to its owner, so it becomes the working directory. */
static bool enter_store(const char *path, uid_t *owner, GError **error)
{
    struct stat store;
    if (chdir(path) != 0 || stat(".", &store) != 0)
        return fail_errno(error, "cannot open the store %s", path);
    *owner = store.st_uid;
    if (!check_can_push_as(*owner, error))
        return false;
    if (must_become(*owner) && !become(*owner, store.st_gid))
        return fail_errno(error, "cannot push as the owner of %s", path);
    prctl(PR_SET_DUMPABLE, 0); /* keeps the secret from that user's debuggers, and out of cores */
    return service_drop_privileges(error);
}

static int catch_stop_signal(GError **error)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    int fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (fd < 0)
        fail_errno(error, "cannot catch signals");
    return fd;
}

static bool run(char **argv, GError **error)
{
    SenderSetup setup = {
        .signals = catch_stop_signal(error),
        .store_path = ".",
        .format = wire_format_find(argv[ARGUMENT_FORMAT]),
        .labels = (const char *const *)argv + ARGUMENT_LABELS,
    };
    if (setup.signals < 0 || !enter_store(argv[ARGUMENT_STORE], &setup.store_owner, error) ||
        !(setup.counters = counters_map(FD_COUNTERS, error)))
        return false;
    setup.backend =
        backend_new(argv[ARGUMENT_URL], setup.format, argv[ARGUMENT_TENANT], FD_KEEPER, error);
    return setup.backend && sender_run(&setup, error);
}

int push_child_main(int argc, char **argv)
{
    if (argc < ARGUMENT_LABELS || !wire_format_find(argv[ARGUMENT_FORMAT]))
        return EXIT_FAILURE;
    g_autoptr(GError) error = NULL;
    if (run(argv, &error))
        return EXIT_SUCCESS;
    g_warning("%s", error->message);
    return EXIT_FAILURE;
}
