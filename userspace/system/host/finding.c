#include "system/host/finding.h"

Finding *finding_new(CheckStatus status, const char *format, ...)
{
    Finding *finding = g_new0(Finding, 1);
    va_list arguments;
    va_start(arguments, format);
    finding->status = status;
    finding->message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return finding;
}

void finding_free(Finding *finding)
{
    for (int place = 0; place < FIX_PLACE_COUNT; place++)
        g_free(finding->fixes[place]);
    g_free(finding->message);
    g_free(finding);
}

Finding *finding_fix(Finding *finding, FixPlace place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_free(finding->fixes[place]);
    finding->fixes[place] = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return finding;
}

bool finding_passes(Finding *finding, GError **error)
{
    g_autoptr(Finding) owned = finding;
    return owned->status != CHECK_FAILED || fail(error, "%s", owned->message);
}

static bool is_plain(const char *word)
{
    return g_regex_match_simple("^[\\w/.:=-]+\\z", word, G_REGEX_RAW, 0);
}

static char *shell_word(const char *word)
{
    return is_plain(word) ? g_strdup(word) : g_shell_quote(word);
}

static char *yaml_word(const char *word)
{
    g_auto(GStrv) parts = g_strsplit(word, "'", -1);
    g_autofree char *doubled = g_strjoinv("''", parts);
    return is_plain(word) ? g_strdup(word) : g_strdup_printf("'%s'", doubled);
}

static void append_word(GString *command, const char *text)
{
    g_autofree char *word = shell_word(text);
    g_string_append_printf(command, " %s", word);
}

static void append_own_arguments(GString *command)
{
    g_autofree char *words = NULL;
    size_t size = 0;
    if (!g_file_get_contents("/proc/self/cmdline", &words, &size, NULL)) {
        append_word(command, "doctor");
        return;
    }
    for (size_t at = strlen(words) + 1; at < size; at += strlen(words + at) + 1)
        append_word(command, words + at);
}

Finding *fix_by_sudo(Finding *finding, const char *wrapper)
{
    g_autoptr(GString) command = g_string_new(wrapper);
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    append_word(command, program ?: "jprof-bpf");
    append_own_arguments(command);
    return finding_fix(finding, FIX_SHELL, "sudo %s", g_strchug(command->str));
}

Finding *fix_by_privileged_container(Finding *finding)
{
    finding_fix(finding, FIX_DOCKER, "--privileged");
    return finding_fix(finding, FIX_CONTAINER_SPEC, "securityContext: {privileged: true}");
}

/* A volume's name is a DNS label. */
static char *volume_name(const char *folder)
{
    g_autofree char *lower = g_ascii_strdown(folder, -1);
    return g_strdup_printf("host%.59s", g_strcanon(lower, G_CSET_a_2_z G_CSET_DIGITS, '-'));
}

Finding *fix_by_mounts(Finding *finding, const char *const *folders, const char *root)
{
    g_autoptr(GString) flags = g_string_new(NULL);
    g_autoptr(GString) volumes = g_string_new(NULL);
    g_autoptr(GString) mounts = g_string_new(NULL);
    for (const char *const *folder = folders; *folder; folder++) {
        g_autofree char *point = g_build_filename(root, *folder, NULL);
        g_autofree char *flag = g_strdup_printf("--volume=%s:%s:ro", *folder, point);
        g_autofree char *flag_word = shell_word(flag);
        g_autofree char *folder_word = yaml_word(*folder);
        g_autofree char *point_word = yaml_word(point);
        g_autofree char *name = volume_name(*folder);
        const char *comma = folder == folders ? "" : ", ";
        g_string_append_printf(flags, "%s%s", folder == folders ? "" : " ", flag_word);
        g_string_append_printf(volumes, "%s{name: %s, hostPath: {path: %s}}", comma, name,
                               folder_word);
        g_string_append_printf(mounts, "%s{name: %s, mountPath: %s, readOnly: true}", comma, name,
                               point_word);
    }
    finding_fix(finding, FIX_DOCKER, "%s", flags->str);
    finding_fix(finding, FIX_POD_SPEC, "volumes: [%s]", volumes->str);
    return finding_fix(finding, FIX_CONTAINER_SPEC, "volumeMounts: [%s]", mounts->str);
}
