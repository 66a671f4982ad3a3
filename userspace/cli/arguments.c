#include "cli/arguments.h"

#include "base/messages.h"

#include <getopt.h>

#define OPERAND 1 /* getopt_long()'s code for a word that is no option */

/* What getopt_long() returns for an option. */
static int code_of(OptionId id)
{
    return option_syntax[id].letter ?: UCHAR_MAX + 1 + (int)id;
}

/* Of two options with one name, the command's own. OPTION_COUNT if there is none. */
static OptionId find_option(CommandId command, int code)
{
    OptionId found = OPTION_COUNT;
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        if (code_of(id) == code && (found == OPTION_COUNT || command_has_option(command, id)))
            found = id;
    }
    return found;
}

/* getopt_long() also takes --thread for --threads, and -output for "-o utput". We take neither. */
static bool is_spelled_out(const OptionSyntax *option, const char *word)
{
    size_t length = strcspn(word, "=");
    if (word[1] == '-')
        return length == strlen(option->name);
    for (OptionId id = 0; length > 2 && id < OPTION_COUNT; id++) {
        if (!option->value || strncmp(word, option_syntax[id].name + 1, length) == 0)
            return false;
    }
    return true;
}

/* A later setting overrides a wrapper's default. A second place or time would be half served. */
static bool check_repeat(const Arguments *arguments, OptionId id, const char *value, GError **error)
{
    const char *name = option_syntax[id].name;
    const char *earlier = arguments_last(arguments, id);
    if (!earlier || g_str_equal(earlier, value) || option_adds_up(arguments->command, id))
        return true;
    if (!option_is_setting(id)) /* its values are not quoted, as those of --push may be secret */
        return fail(error, "%s was given twice, with different values: keep one", name);
    print_message("note", "%s %s overrides the earlier %s %s", name, value, name, earlier);
    return true;
}

/* Adds the option that getopt_long() has just read from `word`. */
static bool add_option(Arguments *arguments, OptionId id, char *word, bool takes_next_word,
                       GError **error)
{
    const OptionSyntax *option = &option_syntax[id];
    if (id == OPTION_COUNT || !is_spelled_out(option, word))
        return reject_unknown_option(arguments->command, word, error);
    if (!command_has_option(arguments->command, id))
        return reject_option_of_others(id, error);
    if (!option->value && strchr(word, '='))
        return fail(error, "%s takes no value", option->name);
    char *value = option->value ? optarg : word;
    /* The next option is no value. A negative number is one, if a wrong one. */
    if (!value || (takes_next_word && *value == '-' && value[1] && !g_ascii_isdigit(value[1])))
        return fail(error, "%s needs a value: %s", option->name, option->value);
    value += word[2] == '='; /* as in -n=shop */
    /* An unset shell variable must not turn into everything, or into the current folder. */
    if (!*value)
        return fail(error, "the value of %s is empty: is a shell variable unset?", option->name);
    if (option->value && !check_repeat(arguments, id, value, error))
        return false;
    if (!arguments->values[id])
        arguments->values[id] = g_array_new(true, false, sizeof(char *));
    g_array_append_val(arguments->values[id], value);
    return true;
}

static bool add_operand(Arguments *arguments, char *word, OptionId previous, GError **error)
{
    if (!command_syntax[arguments->command].takes_files)
        return reject_operand(arguments, word, previous, error);
    g_array_append_val(arguments->files, word);
    return *word || fail(error, "a file name is empty: is a shell variable unset?");
}

/* After "--" come files, whose names may begin with a dash, or a program. */
static bool add_rest(Arguments *arguments, char **rest, GError **error)
{
    const CommandSyntax *command = &command_syntax[arguments->command];
    if (command->takes_files) {
        while (*rest && add_operand(arguments, *rest, OPTION_COUNT, error))
            rest++;
        return !*rest;
    }
    if (arguments->command != COMMAND_RECORD)
        return fail(error, "%s runs no program: leave out -- and what follows it", command->name);
    if (!*rest || !**rest)
        return fail(error, "-- needs a program to run");
    arguments->program = rest;
    return **rest != '-' || fail(error, "\"%s\" is no program: put options before the --", *rest);
}

/* argv[0] is skipped. */
static bool read_words(Arguments *arguments, char **argv, GError **error)
{
    struct option names[OPTION_COUNT + 1] = {0};
    g_autoptr(GString) letters = g_string_new("-:"); /* keep the order, and print nothing */
    for (OptionId id = 0; id < OPTION_COUNT; id++) {
        const OptionSyntax *option = &option_syntax[id];
        names[id] = (struct option){option->name + 2, option->value != NULL, NULL, code_of(id)};
        if (option->letter)
            g_string_append_printf(letters, "%c%s", option->letter, option->value ? ":" : "");
    }
    int count = (int)g_strv_length(argv);
    OptionId id = OPTION_COUNT;
    for (optind = 0; MAX(optind, 1) < count;) {
        char *word = argv[MAX(optind, 1)];
        int code = getopt_long(count, argv, letters->str, names, NULL);
        if (code == -1)
            return add_rest(arguments, argv + optind, error);
        if (code != OPERAND)
            id = find_option(arguments->command, code == '?' || code == ':' ? optopt : code);
        if (code == OPERAND ? !add_operand(arguments, word, id, error)
                            : !add_option(arguments, id, word, optarg == argv[optind - 1], error))
            return false;
    }
    return true;
}

bool arguments_read(Arguments *arguments, char **argv, GError **error)
{
    *arguments = (Arguments){.files = g_array_new(true, false, sizeof(char *))};
    for (CommandId id = COMMAND_RECORD + 1; argv[0] && id < COMMAND_COUNT; id++) {
        if (g_strcmp0(argv[1], command_syntax[id].name) == 0)
            arguments->command = id;
    }
    return read_words(arguments, argv + (arguments->command != COMMAND_RECORD), error);
}

void arguments_clear(Arguments *arguments)
{
    for (OptionId id = 0; id < OPTION_COUNT; id++)
        g_clear_pointer(&arguments->values[id], g_array_unref);
    g_clear_pointer(&arguments->files, g_array_unref);
}

char **arguments_all(const Arguments *arguments, OptionId option)
{
    return arguments->values[option] ? (char **)arguments->values[option]->data : NULL;
}

char *arguments_last(const Arguments *arguments, OptionId option)
{
    const GArray *values = arguments->values[option];
    return values ? g_array_index(values, char *, values->len - 1) : NULL;
}
