#include "runtime/native/machine/x86_64/decoder.h"

#include "runtime/native/machine/instruction.h"

#include <string.h>

#define REX_B 1
#define REX_X 2
#define REX_R 4
#define REX_W 8

/*
 * What follows each opcode, sixteen to a line:
 *   .  nothing            m  ModRM             p  another opcode: this is a prefix
 *   b  1 byte             B  ModRM, 1 byte     v  a vector prefix's bytes
 *   z  2 or 4 bytes       Z  ModRM, 2 or 4     g  ModRM, and for `test` an immediate
 *   q  2, 4 or 8 bytes    J  4 bytes           ?  not expected in compiled code
 */
static const char one_byte_opcodes[] = "mmmmbz??mmmmbz??"
                                       "mmmmbz??mmmmbz??"
                                       "mmmmbzp?mmmmbzp?"
                                       "mmmmbzp?mmmmbzp?"
                                       "pppppppppppppppp"
                                       "................"
                                       "??vmppppzZbB????"
                                       "bbbbbbbbbbbbbbbb"
                                       "BZ?Bmmmmmmmmmmmm"
                                       "..........?....."
                                       "????....bz......"
                                       "bbbbbbbbqqqqqqqq"
                                       "BB?.vvBZ?.??.???"
                                       "mmmm????mmmmmmmm"
                                       "???b????JJ?b????"
                                       "p?pp..gg......mm";

/* After 0f. */
static const char two_byte_opcodes[] = "?m???.?????.?m??"
                                       "mmmmmmmmmmmmmmmm"
                                       "????????mmmmmmmm"
                                       "?.??????????????"
                                       "mmmmmmmmmmmmmmmm"
                                       "mmmmmmmmmmmmmmmm"
                                       "mmmmmmmmmmmmmmmm"
                                       "BBBBmmm.mmmmmmmm"
                                       "JJJJJJJJJJJJJJJJ"
                                       "mmmmmmmmmmmmmmmm"
                                       "??.mBm?????mBmmm"
                                       "mm?m??mmm?Bmmmmm"
                                       "mmBmBBBm........"
                                       "mmmmmmmmmmmmmmmm"
                                       "mmmmmmmmmmmmmmmm"
                                       "mmmmmmmmmmmmmmm?";

static const uint8_t *read_opcode(X86Fields *fields, const uint8_t *at)
{
    for (const uint8_t *end = at + MAX_INSTRUCTION_BYTES; at < end && one_byte_opcodes[*at] == 'p';
         at++) {
        fields->short_operand |= *at == 0x66;
        fields->rex = (*at & 0xf0) == 0x40 ? *at : 0;
    }
    fields->wide_operand = fields->rex & REX_W;
    fields->is_vector = one_byte_opcodes[*at] == 'v';
    if (*at == 0xc5) { /* VEX, two bytes */
        fields->map = MAP_0F;
        at += 2;
    } else if (fields->is_vector) { /* VEX, three bytes, or EVEX */
        fields->map = at[1] & 7;
        at += *at == 0xc4 ? 3 : 4;
    } else if (*at == 0x0f && (at[1] == 0x38 || at[1] == 0x3a)) {
        fields->map = at[1] == 0x38 ? MAP_0F38 : MAP_0F3A;
        at += 2;
    } else if (*at == 0x0f) {
        fields->map = MAP_0F;
        at++;
    }
    fields->opcode = *at;
    return at + 1;
}

static char operand_form(const X86Fields *fields)
{
    if (fields->map == MAP_ONE_BYTE)
        return fields->is_vector ? '?' : one_byte_opcodes[fields->opcode];
    if (fields->map == MAP_0F)
        return two_byte_opcodes[fields->opcode];
    if (fields->map == MAP_0F38)
        return 'm';
    return fields->map == MAP_0F3A ? 'B' : '?';
}

static const uint8_t *read_signed(int64_t *number, const uint8_t *at, size_t size)
{
    uint64_t bits = 0;
    memcpy(&bits, at, size);
    size_t unused = size ? 64 - 8 * size : 0;
    *number = (int64_t)(bits << unused) >> unused;
    return at + size;
}

static unsigned register_number(const X86Fields *fields, unsigned low_bits, uint8_t rex_bit)
{
    return (low_bits & 7) | (fields->rex & rex_bit ? 8 : 0);
}

static const uint8_t *read_modrm(X86Fields *fields, const uint8_t *at)
{
    uint8_t modrm = *at++;
    unsigned base = modrm & 7;
    fields->has_modrm = true;
    fields->mode = modrm >> 6;
    fields->reg = register_number(fields, modrm >> 3, REX_R);
    fields->is_pc_relative = fields->mode == 0 && base == 5;
    if (fields->mode != MODE_REGISTER && base == 4) {
        uint8_t sib = *at++;
        fields->has_index = register_number(fields, sib >> 3, REX_X) != 4;
        base = sib & 7;
    }
    fields->rm = register_number(fields, base, REX_B);
    bool is_long = fields->mode == 2 || (fields->mode == 0 && base == 5);
    return read_signed(&fields->displacement, at, is_long ? 4 : fields->mode == 1);
}

static size_t immediate_size(const X86Fields *fields, char form)
{
    size_t operand = fields->short_operand && !fields->wide_operand ? 2 : 4;
    if (form == 'g' && fields->reg % 8 == 0)
        return fields->opcode & 1 ? operand : 1;
    if (form == 'q')
        return fields->wide_operand ? 8 : operand;
    if (form == 'z' || form == 'Z')
        return operand;
    return form == 'J' ? 4 : form == 'b' || form == 'B';
}

X86Fields x86_decode(const uint8_t *code, size_t size)
{
    size_t available = size < MAX_INSTRUCTION_BYTES ? size : MAX_INSTRUCTION_BYTES;
    uint8_t padded[3 * MAX_INSTRUCTION_BYTES] = {0};
    if (size < sizeof padded)
        code = memcpy(padded, code, available);

    X86Fields fields = {0};
    const uint8_t *at = read_opcode(&fields, code);
    char form = operand_form(&fields);
    if (form == 'm' || form == 'B' || form == 'Z' || form == 'g')
        at = read_modrm(&fields, at);
    else
        fields.rm = register_number(&fields, fields.opcode, REX_B);
    fields.length = read_signed(&fields.immediate, at, immediate_size(&fields, form)) - code;
    bool is_unknown = form == '?' || form == 'p' || form == 'v';
    return is_unknown || fields.length > available ? (X86Fields){0} : fields;
}
