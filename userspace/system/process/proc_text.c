#include "system/process/proc_text.h"

#include <stdbool.h>
#include <string.h>
#include <sys/sysmacros.h>

static GStrv split_words(const char *line)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (line += strspn(line, " \t"); *line && *line != '\n'; line += strspn(line, " \t")) {
        g_autofree char *word = g_strndup(line, strcspn(line, " \t\n"));
        g_strv_builder_add(words, word);
        line += strlen(word);
    }
    return g_strv_builder_end(words);
}

GStrv text_field(const char *text, const char *key)
{
    size_t length = strlen(key);
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, key, length) == 0 && g_ascii_isspace(line[length]))
            return split_words(line + length);
    }
    return split_words("");
}

uint64_t text_number(const char *text, const char *key, uint64_t otherwise)
{
    g_auto(GStrv) words = text_field(text, key);
    return words[0] && g_ascii_isdigit(*words[0]) ? g_ascii_strtoull(words[0], NULL, 10)
                                                  : otherwise;
}

static void mount_free(void *data)
{
    g_autofree Mount *mount = data;
    g_free(mount->root);
    g_free(mount->point);
    g_free(mount->type);
    g_free(mount->options);
}

/* ID PARENT MAJOR:MINOR ROOT POINT OPTIONS [TAG...] - TYPE SOURCE OPTIONS */
static Mount *mount_parse(const char *line)
{
    g_auto(GStrv) words = g_strsplit(line, " ", -1);
    size_t count = g_strv_length(words);
    if (count < 10 || !g_str_equal(words[count - 4], "-") || !strchr(words[2], ':'))
        return NULL;
    Mount *mount = g_new(Mount, 1);
    *mount = (Mount){
        .id = g_ascii_strtoull(words[0], NULL, 10),
        .device = makedev(g_ascii_strtoull(words[2], NULL, 10),
                          g_ascii_strtoull(strchr(words[2], ':') + 1, NULL, 10)),
        .root = g_strcompress(words[3]),
        .point = g_strcompress(words[4]),
        .type = g_strdup(words[count - 3]),
        .options = g_strdup(words[count - 1]),
    };
    return mount;
}

GPtrArray *mounts_parse(const char *mountinfo)
{
    GPtrArray *mounts = g_ptr_array_new_with_free_func(mount_free);
    g_auto(GStrv) lines = g_strsplit(mountinfo, "\n", -1);
    for (char **line = lines; *line; line++) {
        Mount *mount = mount_parse(*line);
        if (mount)
            g_ptr_array_add(mounts, mount);
    }
    return mounts;
}

char *text_read(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}
