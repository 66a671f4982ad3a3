/* What a wrong word on the command line was likely meant to be. */
#include "cli/arguments.h"

#include "base/edit_distance.h"

#include <stdint.h>
#include <string.h>

#define MAX_EDITS 2
#define MAX_WORD_LENGTH 64
#define FAR SIZE_MAX

static bool has_two_letters_swapped(const char *typed, const char *known)
{
    for (; *typed && *typed == *known; typed++)
        known++;
    return *typed && *known && typed[0] == known[1] && typed[1] == known[0] &&
           g_str_equal(typed + 2, known + 2);
}

/* Lower is nearer. */
static size_t distance(const char *typed, const char *known)
{
    size_t length = strlen(typed);
    if (length >= 2 && g_str_has_prefix(known, typed))
        return strlen(known) > length;
    size_t edits = has_two_letters_swapped(typed, known) ? 1 : edit_distance(typed, known);
    return edits <= MAX_EDITS && 2 * edits < strlen(known) ? edits : FAR;
}

/* Without its dashes, which a word processor may have made into longer ones, and its value. */
static char *bare_word(const char *word)
{
    while (*word && !g_ascii_isalnum(*word))
        word++;
    return g_ascii_strdown(word, MIN(strcspn(word, "="), MAX_WORD_LENGTH));
}

/* The one of `known` that `typed` is a slip for, or the start of; or NULL. Skips NULL entries. */
static const char *nearest_spelling(const char *typed, const char *const *known, size_t count)
{
    g_autofree char *bare = bare_word(typed);
    const char *nearest = NULL;
    size_t least = FAR;
    for (size_t i = 0; i < count; i++) {
        size_t to_this = known[i] ? distance(bare, known[i] + strspn(known[i], "-")) : FAR;
        if (to_this < least) {
            least = to_this;
            nearest = known[i];
        }
    }
    return nearest;
}

static const char *nearest_option(CommandId command, const char *word)
{
    g_autofree char *bare = bare_word(word);
    const char *names[OPTION_COUNT] = {0};
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (!command_has_option(command, id))
            continue;
        names[id] = option_syntax[id].name;
        if (strlen(bare) == 1 && *bare == g_ascii_tolower(option_syntax[id].letter))
            return names[id];
    }
    return nearest_spelling(word, names, OPTION_COUNT);
}

static const char *nearest_command(const char *word)
{
    const char *names[COMMAND_COUNT];
    for (CommandId id = 0; id < COMMAND_COUNT; id++)
        names[id] = command_syntax[id].name;
    return nearest_spelling(word, names, COMMAND_COUNT);
}

bool reject_unknown_option(CommandId command, const char *word, GError **error)
{
    const char *nearest = nearest_option(command, word);
    const char *other = command == COMMAND_RECORD ? nearest_command(word) : NULL;
    if (other && (!nearest || g_str_has_suffix(word, other)))
        return fail(error, "unknown option \"%s\": did you mean jprof-bpf %s?", word, other);
    if (nearest)
        return fail(error, "unknown option \"%s\": did you mean %s?", word, nearest);
    return fail(error, "unknown option \"%s\"", word);
}

/* Such as "a, b or c". `words` end in NULL. */
static char *list_words(const char *const *words, const char *last_link)
{
    GString *list = g_string_new(*words);
    while (*++words)
        g_string_append_printf(list, "%s%s", words[1] ? ", " : last_link, *words);
    return g_string_free(list, false);
}

bool reject_option_of_others(OptionId option, GError **error)
{
    const char *names[COMMAND_COUNT + 1] = {0};
    for (CommandId id = 0, count = 0; id < COMMAND_COUNT; id++) {
        if (command_has_option(id, option))
            names[count++] = command_syntax[id].name ?: "recording";
    }
    g_autofree char *list = list_words(names, " and ");
    return fail(error, "%s is only for %s", option_syntax[option].name, list);
}

bool reject_choice(OptionId option, const char *value, const char *const *choices, GError **error)
{
    g_autofree char *list = list_words(choices, " or ");
    const char *nearest = nearest_spelling(value, choices, g_strv_length((char **)choices));
    return fail(error, "%s takes %s, not \"%s\"%s%s%s", option_syntax[option].name, list, value,
                nearest ? ": did you mean " : "", nearest ?: "", nearest ? "?" : "");
}

static bool is_program(const char *word)
{
    g_autofree char *path = g_find_program_in_path(word);
    return path;
}

/* Returns a new string, or NULL. */
static char *advise_on_operand(const Arguments *given, const char *word, OptionId previous)
{
    bool is_number = !word[strspn(word, "0123456789")];
    bool may_run = given->command == COMMAND_RECORD;
    bool follows_selector = previous >= OPTION_PID && previous <= OPTION_EXCLUDE;
    if (follows_selector && previous >= OPTION_CONTAINER && g_file_test(word, G_FILE_TEST_EXISTS) &&
        g_file_test(arguments_last(given, previous), G_FILE_TEST_EXISTS))
        return g_strdup_printf("the shell has expanded a glob, so quote the value of %s",
                               option_syntax[previous].name);
    if (may_run && g_strcmp0(nearest_command(word), word) == 0)
        return g_strdup_printf("the command comes first, as in jprof-bpf %s", word);
    if (may_run && is_program(word))
        return g_strdup_printf("to run it, write -- %s", word);
    if (!g_ascii_isprint(*word) && nearest_option(given->command, word))
        return g_strdup_printf("write %s with plain dashes", nearest_option(given->command, word));
    if (follows_selector && is_number == (previous == OPTION_PID))
        return g_strdup_printf("repeat %s for each value%s", option_syntax[previous].name,
                               may_run ? ", or put -- before a program to run" : "");
    if (is_number && command_has_option(given->command, OPTION_PID))
        return g_strdup_printf("did you mean --pid %s%s?", word, may_run ? ", or --duration" : "");
    return may_run ? g_strdup("put -- before a program to run") : NULL;
}

static bool reject_unknown_command(const char *word, GError **error)
{
    const char *nearest = nearest_command(word) ?: nearest_option(COMMAND_RECORD, word);
    if (g_str_equal(word, "record"))
        return fail(error, "unknown command \"%s\": to record, give only the options", word);
    if (nearest)
        return fail(error, "unknown command \"%s\": did you mean %s?", word, nearest);
    return fail(error, "unknown command \"%s\": to run a program, write -- %s", word, word);
}

bool reject_operand(const Arguments *given, const char *word, OptionId previous, GError **error)
{
    bool is_first = given->command == COMMAND_RECORD && previous == OPTION_COUNT;
    if (is_first && g_ascii_isalpha(*word) && !is_program(word))
        return reject_unknown_command(word, error);
    g_autofree char *advice = *word ? advise_on_operand(given, word, previous) : NULL;
    return fail(error, "unexpected argument \"%s\"%s%s", word, advice ? ": " : "", advice ?: "");
}
