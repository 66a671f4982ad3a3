#include "agent/push/push.h"

#include "agent/push/credentials.h"
#include "agent/push/sender.h"
#include "base/capabilities.h"
#include "base/fd.h"
#include "base/messages.h"

#include <sys/stat.h>

#define MAX_TENANT_BYTES 150 /* Pyroscope's limit */
#define GRACE_MS (SENDER_STOP_MS + 1000)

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

bool push_changes_user(uid_t owner)
{
    return owner != geteuid() && owner != 0;
}

/* Without CAP_KILL, another user's process would get no SIGTERM, and would outlive the agent. */
bool push_check_owner(uid_t owner, GError **error)
{
    uint64_t needed = 1U << CAP_SETUID | 1U << CAP_SETGID | 1U << CAP_KILL;
    return !push_changes_user(owner) || (capabilities_effective() & needed) == needed ||
           fail(error,
                "--push runs as user %u, who owns the store; that takes CAP_SETUID, CAP_SETGID "
                "and CAP_KILL",
                owner);
}

Service *push_start(const PushOptions *options, const char *store_path, int counters_fd,
                    GError **error)
{
    struct stat store;
    if (stat(store_path, &store) == 0 && !push_check_owner(store.st_uid, error))
        return NULL;
    scoped_fd int credentials =
        credentials_serve(environment_secret, options->secret_file, options->ca_file, error);
    if (credentials < 0)
        return NULL;
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "push", store_path, options->url, format_of(options)->name,
                            options->tenant ?: "", is_verbose ? "verbose" : "", NULL);
    if (options->labels)
        g_strv_builder_addv(builder, (const char **)options->labels);
    g_auto(GStrv) arguments = g_strv_builder_end(builder);
    return service_start((const char *const *)arguments, (int[]){counters_fd, credentials}, 2,
                         GRACE_MS, error);
}
