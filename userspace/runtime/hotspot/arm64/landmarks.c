#include "runtime/hotspot/landmarks.h"

#include "arch/instructions.h"
#include "arch/registers.h"

#define SP_FROM_X8 0x9100011f
#define MAX_PTHREAD_BYTES 4096
#define MAX_TLS_DISTANCE 4096

/* The entry ends with `stp xzr, SENDER, [sp, N]`, to the two slots below the record. */
size_t method_entry_length(const char *code, size_t size, struct jvm_entry *jvm)
{
    int64_t record = -1;
    for (size_t at = 0; at + A64_SIZE <= size; at += A64_SIZE) {
        uint32_t instruction = a64_instruction(code + at);
        struct a64_access access = a64_access_of(instruction);
        if (a64_adds(instruction, A64_FP, A64_SP))
            record = a64_added_constant(instruction);
        if (record > 0 && a64_is_stack_access(instruction) && !access.loads &&
            access.second != A64_NO_REGISTER &&
            access.offset + WORD == record - INTERPRETER_SENDER_SP_SLOT * WORD) {
            jvm->sender_sp_register = access.second;
            return at + A64_SIZE;
        }
    }
    return 0;
}

/* ldr x8, [x28, N]; mov sp, x8 */
const char *find_load_of_sp_from_thread(const char *code, size_t size, uint32_t *in_thread)
{
    for (size_t at = 0; at + 2 * A64_SIZE <= size; at += A64_SIZE) {
        uint32_t load = a64_instruction(code + at);
        if ((load & 0xffc003ff) == 0xf9400388 &&
            a64_instruction(code + at + A64_SIZE) == SP_FROM_X8) {
            *in_thread = a64_access_of(load).offset;
            return code + at;
        }
    }
    return NULL;
}

/*
 * It points just past the struct pthread, whose size no libc tells. glibc has the address of the
 * thread's table of TLS blocks there, and the first of those blocks follows closely.
 */
uint64_t thread_pointer_of(Memory *memory, uint64_t pthread)
{
    for (uint64_t at = pthread; at < pthread + MAX_PTHREAD_BYTES; at += 2 * WORD) {
        uint64_t table = memory_pointer(memory, at);
        if (table && memory_pointer(memory, table + 2 * WORD) - (at + 2 * WORD) < MAX_TLS_DISTANCE)
            return at;
    }
    return 0;
}
