/*
 * getpwnam() and initgroups() would load the host's NSS modules, and with them a second libc.
 * So the host's getent is asked, and where it is missing or has no answer, the files are read.
 */
#include "system/launch/account.h"

#include <glib.h>
#include <grp.h>
#include <stdio.h>
#include <sys/wait.h>

#define GETENT "/usr/bin/getent"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* Its first line, or NULL. Its status is lost if we inherited an ignored SIGCHLD. */
static char *ask_getent(const char *database, const char *key)
{
    const char *argv[] = {GETENT, database, key, NULL};
    GPid pid;
    int output;
    if (!g_spawn_async_with_pipes("/", (char **)argv, (char *[]){NULL},
                                  G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_STDERR_TO_DEV_NULL, NULL,
                                  NULL, &pid, NULL, &output, NULL, NULL))
        return NULL;
    FILE *stream = fdopen(output, "r");
    g_autofree char *line = NULL;
    bool has_line = stream && getline(&line, &(size_t){0}, stream) > 0;
    g_clear_pointer(&stream, fclose);
    TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    return has_line ? g_steal_pointer(&line) : NULL;
}

static const struct passwd *account_from_getent(const char *key)
{
    g_autofree char *line = ask_getent("passwd", key);
    g_autoptr(FILE) stream = line ? fmemopen(line, strlen(line), "r") : NULL;
    return stream ? fgetpwent(stream) : NULL;
}

/* By `name`, or by `uid` if that is NULL. */
static const struct passwd *account_from_file(const char *name, uid_t uid)
{
    g_autoptr(FILE) file = fopen("/etc/passwd", "re");
    for (const struct passwd *account; file && (account = fgetpwent(file));) {
        if (name ? g_str_equal(account->pw_name, name) : account->pw_uid == uid)
            return account;
    }
    return NULL;
}

const struct passwd *account_by_name(const char *name)
{
    return account_from_getent(name) ?: account_from_file(name, 0);
}

const struct passwd *account_by_id(uid_t uid)
{
    g_autofree char *number = g_strdup_printf("%u", uid);
    return account_from_getent(number) ?: account_from_file(NULL, uid);
}

static void add_group(GArray *groups, gid_t gid)
{
    for (guint i = 0; i < groups->len; i++) {
        if (g_array_index(groups, gid_t, i) == gid)
            return;
    }
    g_array_append_val(groups, gid);
}

/* The answer is the name, which may have spaces, and then the ids. musl's getent gives none. */
static bool add_groups_from_getent(GArray *groups, const char *name)
{
    g_autofree char *line = ask_getent("initgroups", name);
    if (!line || !g_str_has_prefix(line, name))
        return false;
    g_auto(GStrv) words = g_strsplit_set(line + strlen(name), " \n", 0);
    for (char **word = words; *word; word++) {
        guint64 gid;
        if (g_ascii_string_to_unsigned(*word, 10, 0, G_MAXUINT32, &gid, NULL))
            add_group(groups, (gid_t)gid);
    }
    return true;
}

static void add_groups_from_file(GArray *groups, const char *name)
{
    g_autoptr(FILE) file = fopen("/etc/group", "re");
    for (const struct group *group; file && (group = fgetgrent(file));) {
        if (g_strv_contains((const char *const *)group->gr_mem, name))
            add_group(groups, group->gr_gid);
    }
}

bool account_take_groups(const char *name, gid_t gid)
{
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(gid_t));
    add_group(groups, gid);
    if (!add_groups_from_getent(groups, name))
        add_groups_from_file(groups, name);
    return setgroups(groups->len, (const gid_t *)groups->data) == 0;
}
