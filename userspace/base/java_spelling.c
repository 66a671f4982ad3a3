#include "base/java_spelling.h"

#include <stdint.h>

#define REPLACEMENT_CHARACTER 0xfffd
#define LAMBDA_MARK "$$Lambda"
#define LAMBDA_MARK_LENGTH (sizeof LAMBDA_MARK - 1)

/* Fewer digits are more likely an obfuscated class than an identity hash. */
#define MIN_HASH_DIGITS 5

typedef struct {
    const char *at;
    const char *end;
} Span;

static Span span_of(const char *text)
{
    Span span = {text, text};
    while (*span.end)
        span.end++;
    return span;
}

static bool starts_with(Span span, const char *prefix)
{
    for (; *prefix; prefix++, span.at++)
        if (span.at == span.end || *span.at != *prefix)
            return false;
    return true;
}

static const char *skip_digits(Span span, bool hexadecimal)
{
    for (; span.at < span.end; span.at++) {
        char digit = *span.at;
        if (!(digit >= '0' && digit <= '9') && !(hexadecimal && digit >= 'a' && digit <= 'f'))
            break;
    }
    return span.at;
}

void spell_byte(Spelling *out, char byte)
{
    if (out->length < out->capacity)
        out->bytes[out->length++] = byte;
    else
        out->overflowed = true;
}

static void spell_character(Spelling *out, uint32_t character)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    if (character < ' ' || character == 0x7f)
        character = '_';
    int trailing = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    spell_byte(out, (char)(leads[trailing] | character >> 6 * trailing));
    while (trailing--)
        spell_byte(out, (char)(0x80 | (character >> 6 * trailing & 0x3f)));
}

/* Modified UTF-8 encodes UTF-16 units, each in one to three bytes. */
static uint32_t take_unit(Span *text)
{
    uint8_t lead = *text->at++;
    if (lead < 0x80)
        return lead;
    if (lead < 0xc0 || lead >= 0xf0)
        return REPLACEMENT_CHARACTER;
    int trailing = lead < 0xe0 ? 1 : 2;
    uint32_t unit = lead & 0x3f >> trailing;
    while (trailing--) {
        if (text->at == text->end || (*text->at & 0xc0) != 0x80)
            return REPLACEMENT_CHARACTER;
        unit = unit << 6 | (*text->at++ & 0x3f);
    }
    return unit;
}

static uint32_t take_character(Span *text)
{
    uint32_t first = take_unit(text);
    if (first < 0xd800 || first > 0xdfff)
        return first;
    if (first >= 0xdc00 || text->at == text->end)
        return REPLACEMENT_CHARACTER;
    Span rest = *text;
    uint32_t second = take_unit(&rest);
    if (second < 0xdc00 || second > 0xdfff)
        return REPLACEMENT_CHARACTER;
    *text = rest;
    return 0x10000 + ((first - 0xd800) << 10 | (second - 0xdc00));
}

static void spell_span(Spelling *out, Span text)
{
    while (text.at < text.end)
        spell_character(out, take_character(&text));
}

void spell_text(Spelling *out, const char *text)
{
    spell_span(out, span_of(text));
}

/* Leaves the whole characters that fit the limit. Returns the mark that must follow them. */
static const char *cut_to_limit(Span *name)
{
    if (name->end - name->at <= MAX_JAVA_NAME_BYTES)
        return "";
    for (Span rest = *name; rest.at - name->at <= MAX_JAVA_NAME_BYTES; take_character(&rest))
        name->end = rest.at;
    return CUT_MARK;
}

/*
 * Cuts off what makes a hidden class's name unique: an address after `+` (in memory), `.` (JVMTI)
 * or `/` (JDK 11), or an identity hash after `/` (JDK 8).
 */
static Span without_unique_suffix(Span name)
{
    Span last = {name.end, name.end};
    while (last.at > name.at && last.at[-1] != '/' && last.at[-1] != '.' && last.at[-1] != '+')
        last.at--;
    if (last.at <= name.at + 1 || last.at == last.end)
        return name;

    Span stem = {name.at, last.at - 1};
    if (starts_with(last, "0x"))
        return skip_digits((Span){last.at + 2, last.end}, true) == last.end ? stem : name;
    if (*stem.end != '/' || skip_digits(last, false) != last.end)
        return name;
    bool is_nested = false;
    for (const char *at = stem.end; at > stem.at && at[-1] != '/'; at--)
        is_nested |= at[-1] == '$';
    return is_nested || last.end - last.at >= MIN_HASH_DIGITS ? stem : name;
}

/* Skips `prefix` and a number, if the name ends there or goes on as that of a lambda. */
static void skip_unique_part(Span *name, const char *prefix, bool hexadecimal, bool may_be_last)
{
    if (!starts_with(*name, prefix))
        return;
    Span number = {name->at + (span_of(prefix).end - prefix), name->end};
    Span rest = {skip_digits(number, hexadecimal), name->end};
    bool is_last = rest.at == rest.end;
    if (rest.at > number.at && (is_last ? may_be_last : starts_with(rest, LAMBDA_MARK)))
        *name = rest;
}

void spell_method(Spelling *out, const char *class_name, size_t class_length,
                  const char *method_name)
{
    Span name = without_unique_suffix((Span){class_name, class_name + class_length});
    const char *class_mark = cut_to_limit(&name);
    while (name.at < name.end) {
        /* A lambda inside a hidden class carries that class's address. */
        skip_unique_part(&name, "_0x", true, false);
        if (starts_with(name, LAMBDA_MARK)) {
            spell_text(out, LAMBDA_MARK);
            name.at += LAMBDA_MARK_LENGTH;
            skip_unique_part(&name, "$", false, true);
        } else {
            uint32_t character = take_character(&name);
            spell_character(out, character == '/' ? '.' : character);
        }
    }
    spell_text(out, class_mark);
    spell_byte(out, '.');

    Span method = span_of(method_name);
    const char *method_mark = cut_to_limit(&method);
    spell_span(out, method);
    spell_text(out, method_mark);
}
