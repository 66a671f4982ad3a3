#include "runtime/native/instruction.h"

#include "arch/registers.h"

#include <string.h>

#define REX_B 1
#define REX_X 2
#define REX_R 4
#define REX_W 8

#define OPCODE_TEST 0x85
#define SP 4
#define FP 5

enum opcode_map {
    MAP_ONE_BYTE,
    MAP_0F,
    MAP_0F38,
    MAP_0F3A,
};

#define MODE_REGISTER 3

/* An instruction, split into its fields. */
typedef struct {
    size_t length; /* 0 if it is unknown or cut off */
    unsigned map;
    uint8_t opcode;
    bool short_operand; /* 66 */
    bool wide_operand;  /* REX.W */
    bool is_vector;     /* VEX or EVEX, whose register numbers are not decoded */
    uint8_t rex;
    bool has_modrm;
    unsigned mode;
    unsigned reg; /* for some opcodes, its low three bits are more of the opcode */
    unsigned rm;  /* a register, or the base of an address; without ModRM, the one in the opcode */
    bool has_index;
    bool is_pc_relative;
    int64_t displacement;
    int64_t immediate;
} X86Fields;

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

static X86Fields x86_decode(const uint8_t *code, size_t size)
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

/*
 * The whole register that each opcode writes, sixteen to a line:
 *   r  ModRM's reg      m  ModRM's rm, if a register    o  the one in the opcode
 *   x  reg and rm       g  rm, for some extensions      .  none, or only a byte of one
 */
static const char one_byte_results[] = ".m.r.....m.r...."
                                       ".m.r.....m.r...."
                                       ".m.r.....m.r...."
                                       ".m.r............"
                                       "................"
                                       "........oooooooo"
                                       "...r.....r.r...."
                                       "................"
                                       ".g.g...x.m.r.r.m"
                                       "oooooooo........"
                                       "................"
                                       "........oooooooo"
                                       ".m.....m........"
                                       ".m.m............"
                                       "................"
                                       ".......g.......g";

static bool is(const X86Fields *fields, uint8_t opcode)
{
    return fields->map == MAP_ONE_BYTE && fields->opcode == opcode;
}

static bool is_extended(const X86Fields *fields, uint8_t opcode, unsigned extension)
{
    return is(fields, opcode) && fields->reg % 8 == extension;
}

static bool is_two_byte(const X86Fields *fields, uint8_t first, uint8_t last)
{
    return fields->map == MAP_0F && !fields->is_vector && fields->opcode >= first &&
           fields->opcode <= last;
}

static bool is_among(const X86Fields *fields, uint8_t first, uint8_t last)
{
    return fields->map == MAP_ONE_BYTE && fields->opcode >= first && fields->opcode <= last;
}

static Flow flow_of(const X86Fields *fields)
{
    if (is_among(fields, 0x70, 0x7f) || is(fields, 0xe3) || is_two_byte(fields, 0x80, 0x8f))
        return FLOW_BRANCHES;
    if (is(fields, 0xe9) || is(fields, 0xeb))
        return FLOW_JUMPS;
    if (is(fields, 0xe8) || is_extended(fields, 0xff, 2))
        return FLOW_CALLS;
    if (is_extended(fields, 0xff, 4))
        return fields->is_pc_relative ? FLOW_LEAVES : FLOW_JUMPS_ANYWHERE;
    if (is(fields, 0xc3))
        return FLOW_LEAVES;
    bool is_far = is_extended(fields, 0xff, 3) || is_extended(fields, 0xff, 5);
    bool traps = is(fields, 0xcc) || is(fields, 0xf4) || is_two_byte(fields, 0x0b, 0x0b);
    return is_far || traps ? FLOW_STOPS : FLOW_GOES_ON;
}

static bool group_writes(const X86Fields *fields)
{
    unsigned extension = fields->reg % 8;
    if (fields->opcode == 0xf7)
        return extension == 2 || extension == 3;                    /* not, neg */
    return fields->opcode == 0xff ? extension < 2 : extension != 7; /* inc, dec; all but cmp */
}

static bool writes(const X86Fields *fields, unsigned number)
{
    bool is_rm = fields->mode == MODE_REGISTER && fields->rm == number;
    if (is_two_byte(fields, 0x40, 0x4f) || is_two_byte(fields, 0xaf, 0xaf) ||
        is_two_byte(fields, 0xb6, 0xb8) || is_two_byte(fields, 0xbc, 0xbf))
        return fields->reg == number; /* cmov, imul, and moves that extend or count bits */
    switch (fields->map == MAP_ONE_BYTE ? one_byte_results[fields->opcode] : '.') {
    case 'r':
        return fields->reg == number;
    case 'm':
        return is_rm;
    case 'x':
        return is_rm || fields->reg == number;
    case 'o':
        return fields->rm == number;
    case 'g':
        return is_rm && group_writes(fields);
    default:
        return false;
    }
}

/* By how many bytes an instruction that writes sp moves it down. 0 if that is not constant. */
static int64_t constant_growth(const X86Fields *fields)
{
    if (is_extended(fields, 0x81, 5) || is_extended(fields, 0x83, 5))
        return fields->immediate;
    if (is_extended(fields, 0x81, 0) || is_extended(fields, 0x83, 0))
        return -fields->immediate;
    return is(fields, 0x8d) && fields->rm == SP && !fields->has_index ? -fields->displacement : 0;
}

static FrameEffect effect_on_sp(const X86Fields *fields, int32_t *words)
{
    int64_t bytes = constant_growth(fields);
    *words = (int32_t)(bytes / WORD);
    return bytes && bytes % WORD == 0 && fields->wide_operand ? EFFECT_MOVES_SP : EFFECT_LOSES_SP;
}

static FrameEffect effect_on_fp(const X86Fields *fields)
{
    unsigned other = fields->reg == FP ? fields->rm : fields->reg;
    if (fields->mode != MODE_REGISTER)
        return EFFECT_LOSES_FP;
    if ((is(fields, 0x89) || is(fields, 0x8b)) && other == SP && fields->wide_operand)
        return EFFECT_SETS_FP;
    bool is_xor = is(fields, 0x31) || is(fields, 0x33);
    return is_xor && other == FP ? EFFECT_CLEARS_FP : EFFECT_LOSES_FP;
}

static FrameEffect effect_of(const X86Fields *fields, int32_t *words)
{
    bool pushes = is_among(fields, 0x50, 0x57) || is(fields, 0x68) || is(fields, 0x6a) ||
                  is(fields, 0x9c) || is_extended(fields, 0xff, 6);
    bool pops = is_among(fields, 0x58, 0x5f) || is(fields, 0x8f) || is(fields, 0x9d);
    *words = pushes - pops;
    if (is_among(fields, 0x50, 0x5f) && fields->rm == FP)
        return pushes ? EFFECT_PUSHES_FP : EFFECT_POPS_FP;
    if (pushes || pops)
        return fields->short_operand || writes(fields, SP) ? EFFECT_LOSES_SP : EFFECT_MOVES_SP;
    if (is(fields, 0xc9))
        return EFFECT_ENDS_FRAME;
    if (is_two_byte(fields, 0x05, 0x05))
        return EFFECT_CALLS_KERNEL;
    if (writes(fields, SP))
        return effect_on_sp(fields, words);
    return writes(fields, FP) ? effect_on_fp(fields) : EFFECT_NONE;
}

static Instruction describe_flow(const X86Fields *fields)
{
    if (!fields->length)
        return (Instruction){0};
    Instruction instruction = {
        .length = fields->length,
        .flow = flow_of(fields),
        .is_padding = (is(fields, 0x90) && fields->rm == 0) || is(fields, 0xcc) ||
                      is_two_byte(fields, 0x1f, 0x1f),
        .may_poll = is_extended(fields, OPCODE_TEST, 0) && fields->mode != MODE_REGISTER,
    };
    bool takes_address = is(fields, 0x8d) && fields->is_pc_relative;
    instruction.has_target = takes_address || is(fields, 0xe8) ||
                             instruction.flow == FLOW_BRANCHES || instruction.flow == FLOW_JUMPS;
    if (instruction.has_target)
        instruction.distance = (int32_t)(takes_address ? fields->displacement : fields->immediate);
    return instruction;
}

Instruction instruction_decode_flow(const uint8_t *code, size_t size)
{
    X86Fields fields = x86_decode(code, size);
    return describe_flow(&fields);
}

Instruction instruction_decode(const uint8_t *code, size_t size)
{
    X86Fields fields = x86_decode(code, size);
    Instruction instruction = describe_flow(&fields);
    if (instruction.length)
        instruction.effect = effect_of(&fields, &instruction.words);
    return instruction;
}

bool instruction_may_poll(const uint8_t *code, size_t size)
{
    return size >= 2 && (code[0] == OPCODE_TEST || code[1] == OPCODE_TEST) &&
           instruction_decode_flow(code, size).may_poll;
}

static void flag(bool *flags, size_t size, size_t offset)
{
    if (offset < size)
        flags[offset] = true;
}

/* What follows a jump or a return counts too, since a switch's table may lead there. */
void instructions_flag_jump_targets(const uint8_t *code, size_t size, bool *flags)
{
    enum {
        SHORT_BRANCHES = 0x70,
        NEAR_BRANCHES = 0x80,
        ESCAPE = 0x0f
    };
    enum {
        SHORT_JUMP = 0xeb,
        NEAR_JUMP = 0xe9,
        RETURN = 0xc3
    };
    for (size_t at = 1; at + sizeof(int32_t) < size; at++) {
        uint8_t opcode = code[at];
        size_t end = at + 1;
        int32_t distance = 0;
        if (opcode == SHORT_JUMP || (opcode & 0xf0) == SHORT_BRANCHES) {
            distance = code[end] - (code[end] & 0x80) * 2;
            end++;
        } else if (opcode == NEAR_JUMP ||
                   ((opcode & 0xf0) == NEAR_BRANCHES && code[at - 1] == ESCAPE)) {
            memcpy(&distance, code + end, sizeof distance);
            end += sizeof distance;
        } else if (opcode != RETURN) {
            continue;
        }
        flag(flags, size, end + distance);
        if (opcode == SHORT_JUMP || opcode == NEAR_JUMP)
            flag(flags, size, end);
    }
}

size_t signal_return_length(const uint8_t *code, size_t size)
{
    static const char sigreturn[] = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"; /* mov rax, 15; syscall */
    size_t length = sizeof sigreturn - 1;
    return size >= length && memcmp(code, sigreturn, length) == 0 ? length : 0;
}
