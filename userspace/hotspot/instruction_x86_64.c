#include "hotspot/instruction.h"

#include <string.h>

/*
 * What follows each opcode, sixteen to a line:
 *   .  nothing            m  ModRM             p  another opcode: this is a prefix
 *   b  1 byte             B  ModRM, 1 byte     v  a vector prefix's bytes
 *   z  2 or 4 bytes       Z  ModRM, 2 or 4     g  ModRM, and for `test` an immediate
 *   q  2, 4 or 8 bytes    j  a jump by 1 byte  J  a jump by 4 bytes
 *   ?  not expected in compiled Java code
 */
static const char one_byte_opcodes[] = "mmmmbz??mmmmbz??"
                                       "mmmmbz??mmmmbz??"
                                       "mmmmbzp?mmmmbzp?"
                                       "mmmmbzp?mmmmbzp?"
                                       "pppppppppppppppp"
                                       "................"
                                       "??vmppppzZbB????"
                                       "jjjjjjjjjjjjjjjj"
                                       "BZ?Bmmmmmmmmmmmm"
                                       "..........?....."
                                       "????....bz......"
                                       "bbbbbbbbqqqqqqqq"
                                       "BB?.vvBZ?.??.???"
                                       "mmmm????mmmmmmmm"
                                       "????????zJ?j????"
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

enum opcode_map {
    MAP_ONE_BYTE,
    MAP_0F,
    MAP_0F38,
    MAP_0F3A,
};

typedef struct {
    const uint8_t *next;
    bool short_operand; /* 66 */
    bool wide_operand;  /* REX.W */
    unsigned map;
    uint8_t opcode;
    uint8_t modrm;
} Decoder;

static void read_opcode(Decoder *decoder, const uint8_t *prefixes_end)
{
    const uint8_t *at = decoder->next;
    for (; at < prefixes_end && one_byte_opcodes[*at] == 'p'; at++) {
        decoder->short_operand |= *at == 0x66;
        decoder->wide_operand = (*at & 0xf8) == 0x48;
    }
    if (*at == 0xc5) { /* VEX, two bytes */
        decoder->map = MAP_0F;
        at += 2;
    } else if (one_byte_opcodes[*at] == 'v') { /* VEX, three bytes, or EVEX */
        decoder->map = at[1] & 7;
        at += *at == 0xc4 ? 3 : 4;
    } else if (*at == 0x0f && (at[1] == 0x38 || at[1] == 0x3a)) {
        decoder->map = at[1] == 0x38 ? MAP_0F38 : MAP_0F3A;
        at += 2;
    } else if (*at == 0x0f) {
        decoder->map = MAP_0F;
        at++;
    }
    decoder->opcode = *at;
    decoder->next = at + 1;
}

static char operand_form(const Decoder *decoder)
{
    if (decoder->map == MAP_ONE_BYTE)
        return one_byte_opcodes[decoder->opcode];
    if (decoder->map == MAP_0F)
        return two_byte_opcodes[decoder->opcode];
    if (decoder->map == MAP_0F38)
        return 'm';
    return decoder->map == MAP_0F3A ? 'B' : '?';
}

static void skip_modrm(Decoder *decoder)
{
    decoder->modrm = *decoder->next++;
    unsigned mode = decoder->modrm >> 6;
    unsigned base = decoder->modrm & 7;
    if (mode != 3 && base == 4)
        base = *decoder->next++ & 7; /* SIB */
    if (mode == 1)
        decoder->next += 1;
    else if (mode == 2 || (mode == 0 && base == 5))
        decoder->next += 4;
}

static unsigned modrm_extension(const Decoder *decoder)
{
    return decoder->modrm >> 3 & 7;
}

static size_t immediate_size(const Decoder *decoder, char form)
{
    size_t operand = decoder->short_operand && !decoder->wide_operand ? 2 : 4;
    if (form == 'g' && modrm_extension(decoder) == 0)
        return decoder->opcode & 1 ? operand : 1;
    if (form == 'q')
        return decoder->wide_operand ? 8 : operand;
    if (form == 'z' || form == 'Z')
        return operand;
    return form == 'J' ? 4 : strchr("bBj", form) != NULL;
}

static bool falls_through(const Decoder *decoder)
{
    if (decoder->map != MAP_ONE_BYTE)
        return !(decoder->map == MAP_0F && decoder->opcode == 0x0b); /* ud2 */
    if (decoder->opcode == 0xff) /* 2 to 5 are indirect calls and jumps */
        return modrm_extension(decoder) < 2 || modrm_extension(decoder) > 5;
    const uint8_t leaving[] = {0xc3, 0xcc, 0xe8, 0xe9, 0xeb, 0xf4}; /* ret int3 call jmp jmp hlt */
    return !memchr(leaving, decoder->opcode, sizeof leaving);
}

Instruction instruction_decode(const uint8_t *code, size_t size)
{
    uint8_t padded[3 * MAX_INSTRUCTION_BYTES] = {0};
    memcpy(padded, code, size < MAX_INSTRUCTION_BYTES ? size : MAX_INSTRUCTION_BYTES);
    Decoder decoder = {.next = padded};
    read_opcode(&decoder, padded + MAX_INSTRUCTION_BYTES);
    char form = operand_form(&decoder);
    if (strchr("mBZg", form))
        skip_modrm(&decoder);

    Instruction instruction = {
        .length = decoder.next - padded + immediate_size(&decoder, form),
        .falls_through = falls_through(&decoder),
        .jumps = form == 'j' || form == 'J',
        .may_poll = decoder.map == MAP_ONE_BYTE && decoder.opcode == 0x85 &&
                    decoder.modrm >> 6 != 3 && modrm_extension(&decoder) == 0,
    };
    if (strchr("?pv", form) || instruction.length > size ||
        instruction.length > MAX_INSTRUCTION_BYTES)
        return (Instruction){0};
    if (form == 'j')
        instruction.distance = *decoder.next < 0x80 ? *decoder.next : *decoder.next - 0x100;
    else if (form == 'J')
        memcpy(&instruction.distance, decoder.next, sizeof instruction.distance);
    return instruction;
}
