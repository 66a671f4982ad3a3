#include "format/folded/text.h"

#include "format/bounds.h"
#include "format/file_kinds.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DIGITS "0123456789"
#define MAX_LINE_BYTES ((size_t)MAX_LINE_MIB << 20)
#define READ_AHEAD 65536
#define LINES_SEARCHED_FOR_REPEATS 1000

typedef struct {
    FoldedText *text;
    uint64_t total;
    size_t frames; /* in all lines */
    size_t stack_lines;
    size_t first_stack_line; /* its number */
    bool may_be_difference;
    Interner *first_stacks; /* while the file may be a difference */
} Parser;

static bool is_blank(char character)
{
    return character == ' ' || character == '\t';
}

/* Where the last blank-separated field of the text from `start` to `end` begins. */
static char *last_field(const char *start, char *end)
{
    while (end > start && !is_blank(end[-1]))
        end--;
    return end;
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, DIGITS)];
}

static bool parse_count(const char *field, uint64_t *count)
{
    char *end;
    *count = g_ascii_strtoull(field, &end, 10);
    if (*end == '.')
        end += 1 + strspn(end + 1, "0");
    return g_ascii_isdigit(*field) && !*end;
}

static bool reject_line(const Parser *parser, const char *line, const char *field, GError **error)
{
    const char *other_format = parser->stack_lines == 0 ? file_kind_explain_line(line) : NULL;
    if (other_format)
        return fail(error, "%s", other_format);
    if (strpbrk(field, DIGITS) && !field[strspn(field, DIGITS "+-.,eE")])
        return fail(error, "the count \"%.40s\" is not a whole number of 0 or more", field);
    return fail(error, "the line does not end in a space and a count; "
                       "a folded stack is frame;frame;frame 12");
}

static bool add_stack(Parser *parser, char *words, uint64_t count, GError **error)
{
    FoldedText *text = parser->text;
    StackId stack = EMPTY_STACK;
    for (size_t depth = 0; words; depth++, parser->frames++) {
        if (depth == MAX_STACK_DEPTH)
            return fail(error, "the stack has more than %d frames", MAX_STACK_DEPTH);
        uint32_t word = interner_add_text(text->words, strsep(&words, ";"));
        stack = stack_tree_extend(text->stacks, stack, &word, 1);
    }
    if (parser->frames > MAX_FRAMES_IN_LINES)
        return fail(error, "the lines hold more than %d frames", MAX_FRAMES_IN_LINES);
    if (stack_tree_size(text->stacks) > MAX_CALL_NODES)
        return fail(error, "the call tree has more than %d nodes", MAX_CALL_NODES);
    if (interner_count(text->words) > MAX_FRAME_NAMES)
        return fail(error, "there are more than %d different frames", MAX_FRAME_NAMES);
    if (count > MAX_SAMPLE_COUNT - parser->total)
        return fail(error, "the counts add up to more than 2^53");
    parser->total += count;
    g_array_set_size(text->counts, stack_tree_size(text->stacks));
    g_array_index(text->counts, uint64_t, stack) += count;
    return true;
}

/*
 * Whether the line, less its count, ends in a second count as those of difffolded.pl do. A frame
 * like `step 1` is told from that when the text before the number repeats.
 */
static bool fits_difference(Parser *parser, const char *line, char *end)
{
    const char *field = last_field(line, end);
    return field > line && is_number(field) &&
           (parser->stack_lines > LINES_SEARCHED_FOR_REPEATS ||
            interner_add(parser->first_stacks, line, field - line) == parser->stack_lines - 1);
}

static bool parse_stack(Parser *parser, char *line, char *end, GError **error)
{
    char *field = last_field(line, end);
    uint64_t count;
    if (!parse_count(field, &count))
        return reject_line(parser, line, field, error);
    if (field == line)
        return fail(error, "the line has a count but no stack");

    for (end = field; end > line && is_blank(end[-1]);)
        end--;
    *end = '\0';
    parser->stack_lines++;
    parser->may_be_difference = parser->may_be_difference && fits_difference(parser, line, end);
    /* py-spy writes a stack without frames as a blank and its count. */
    return count == 0 || add_stack(parser, line + strspn(line, " \t"), count, error);
}

/* A process may be called `#1`, and perf's comment `# Event count: 12` ends like a stack. */
static bool is_comment(const char *line, char *end)
{
    if (line[0] != '#')
        return false;
    return !is_number(last_field(line, end)) || (is_blank(line[1]) && !strchr(line, ';'));
}

static bool parse_line(Parser *parser, char *line, size_t length, GError **error)
{
    char *end = line + length;
    while (end > line && (is_blank(end[-1]) || end[-1] == '\r'))
        end--;
    if (end == line)
        return true;
    *end = '\0';
    if (line + strlen(line) != end)
        return fail(error, "the line holds a NUL byte, so this is no text in UTF-8");
    if (strchr(line, '\r'))
        return fail(error, "the line holds a carriage return; end lines with LF or CRLF");
    /* Any line may have a byte order mark, since files get joined with cat. */
    if (strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        line += strlen(BYTE_ORDER_MARK);
    return !*line || is_comment(line, end) || parse_stack(parser, line, end, error);
}

/* `*line` is NULL at the end. Its length is without the newline, and may exceed the limit. */
static bool next_line(Input *input, char **line, size_t *length, GError **error)
{
    for (bool has_ended = false;;) {
        size_t waiting;
        *line = input_bytes(input, &waiting);
        const char *newline = memchr(*line, '\n', waiting);
        if (newline || has_ended || waiting > MAX_LINE_BYTES) {
            *length = newline ? (size_t)(newline - *line) : waiting;
            *line = waiting ? *line : NULL;
            input_consume(input, *length + (newline != NULL));
            return true;
        }
        size_t wanted = 2 * waiting + READ_AHEAD;
        if (!input_fill(input, wanted, error))
            return false;
        input_bytes(input, &waiting);
        has_ended = waiting < wanted;
    }
}

static bool parse_lines(Parser *parser, Input *input, size_t *line_number, GError **error)
{
    for (size_t number = 1;; number++) {
        char *line;
        size_t length;
        *line_number = 0;
        if (!next_line(input, &line, &length, error))
            return false;
        if (!line)
            return true;
        *line_number = number;
        if (length > MAX_LINE_BYTES)
            return fail(error, "the line is longer than %d MiB", MAX_LINE_MIB);
        if (number > MAX_LINES)
            return fail(error, "there are more than %d lines", MAX_LINES);
        if (!parse_line(parser, line, length, error))
            return false;
        if (parser->stack_lines == 0)
            parser->first_stack_line = number + 1;
    }
}

bool folded_text_read(FoldedText *text, Input *input, size_t *line_number, GError **error)
{
    *text = (FoldedText){
        .words = interner_new(),
        .stacks = stack_tree_new(),
        .counts = g_array_new(false, true, sizeof(uint64_t)),
    };
    g_array_set_size(text->counts, stack_tree_size(text->stacks));
    g_autoptr(Interner) first_stacks = interner_new();
    Parser parser = {
        .text = text,
        .first_stack_line = 1,
        .may_be_difference = true,
        .first_stacks = first_stacks,
    };
    if (!parse_lines(&parser, input, line_number, error))
        return false;

    /* One line tells nothing, since a frame may end in a number. */
    if (parser.stack_lines < 2 || !parser.may_be_difference)
        return true;
    *line_number = parser.first_stack_line;
    return fail(error, "every line has two counts, as from difffolded.pl; "
                       "give the two profiles to jprof-bpf diff");
}

void folded_text_clear(FoldedText *text)
{
    g_clear_pointer(&text->words, interner_free);
    g_clear_pointer(&text->stacks, stack_tree_free);
    g_clear_pointer(&text->counts, g_array_unref);
}
