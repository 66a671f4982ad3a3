/* Lets a test import files of its scratch folder, and look at the result as text. */
#pragma once

#include "format/folded/writer.h"
#include "format/import/import.h"
#include "profile/recording.h"
#include "tests/unit/scratch_folder.h"
#include "tests/unit/stack_notation.h"

#include <unistd.h>

static StatedMeasure stated_measure; /* as by --event and --unit */

static inline void enter_scratch_folder(void)
{
    scratch_set_up();
    cr_assert_eq(chdir(scratch_folder), 0);
}

/* `paths` are separated by spaces. */
static inline bool try_import(Import *import, const char *paths, GError **error)
{
    g_auto(GStrv) list = g_strsplit(paths, " ", 0);
    return import_paths(import, (const char *const *)list, stated_measure, error);
}

static inline Import import_files(const char *paths)
{
    Import import;
    g_autoptr(GError) error = NULL;
    bool is_read = try_import(&import, paths, &error);
    cr_assert(is_read, "%s", is_read ? "" : error->message);
    return import;
}

static inline Import import_text(const char *text)
{
    scratch_write("in", text);
    return import_files("in");
}

static inline void assert_import_fails(const char *paths, const char *message_start)
{
    g_auto(Import) import = {0};
    g_autoptr(GError) error = NULL;
    cr_assert_not(try_import(&import, paths, &error), "accepted: %s", message_start);
    cr_assert(g_str_has_prefix(error->message, message_start), "%s, not %s", error->message,
              message_start);
}

static inline const Profile *ranked_profile(const Recording *recording, guint rank)
{
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    cr_assert_lt(rank, profiles->len);
    return g_ptr_array_index(profiles, rank);
}

static inline char *folded_text_of(const Profile *profile, bool threads, bool lines)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    folded_write(profile, threads, lines, out);
    (void)fclose(out);
    return text;
}

static inline void assert_folded(const Recording *recording, const char *expected)
{
    g_autofree char *text = folded_text_of(ranked_profile(recording, 0), true, true);
    cr_assert_str_eq(text, expected, "%s\nnot\n%s", text, expected);
}
