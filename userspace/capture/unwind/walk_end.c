#include "runtime/raw_stack.h"

/* docs/troubleshooting.md explains each. */
static const char *const causes[WALK_END_COUNT] = {
    [WALK_PENDING] = "tables not loaded in time",
    [WALK_TOO_DEEP] = "deeper than 2048 frames",
    [WALK_NO_USER_MEMORY] = "process exiting",
    [WALK_32_BIT] = "32-bit code",
    [WALK_STACK_UNREADABLE] = "stack unreadable",
    [WALK_NO_MAPPING] = "address in no mapping",
    [WALK_NO_UNWIND_RULE] = "no unwind information",
    [WALK_STACK_NOT_GROWING] = "caller below its callee",
    [WALK_NO_CODE_BLOB] = "address in no JVM code",
    [WALK_BAD_JAVA_CALLER] = "unknown caller of a Java frame",
    [WALK_LOST_IN_COMPILED] = "unknown state of a compiled frame",
    [WALK_LOST_IN_INTERPRETER] = "unknown state of an interpreted frame",
    [WALK_LOST_IN_STUB] = "unknown state of a JVM stub",
    [WALK_FILE_UNREADABLE] = "file gone or unreadable",
    [WALK_WORKER_OUT_OF_MEMORY] = "no memory to read the file",
    [WALK_WORKER_KILLED] = "file's worker killed",
    [WALK_TABLES_FULL] = "unwind tables full",
    [WALK_OVER_SHARE] = "container over its share",
    [WALK_CPUS_CHANGED] = "CPU going online or offline",
    [WALK_CODE_REPLACED] = "code replaced during the sample",
    [WALK_BEYOND_COPY] = "tables not loaded in time",
};

const char *walk_end_cause(enum walk_end end)
{
    return causes[end];
}
