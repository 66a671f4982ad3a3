#include "runtime/hotspot/landmarks.h"

#include <string.h>

size_t method_entry_length(const char *code, size_t size, struct jvm_entry *jvm)
{
    static const char enter[] = "\x50\x55\x48\x8b\xec"; /* push rax; push rbp; mov rbp, rsp */
    const char *found = memmem(code, size, enter, strlen(enter));
    return found ? found - code + strlen(enter) : 0;
}

const char *find_load_of_sp_from_thread(const char *code, size_t size, uint32_t *in_thread)
{
    static const char load[] = "\x49\x8b\xa7"; /* mov rsp, [r15 + N], without N */
    const char *found = size > sizeof *in_thread
                            ? memmem(code, size - sizeof *in_thread, load, strlen(load))
                            : NULL;
    if (found)
        memcpy(in_thread, found + strlen(load), sizeof *in_thread);
    return found;
}

uint64_t thread_pointer_of(Memory *memory, uint64_t pthread)
{
    return pthread;
}
