/* Which modules the kernel has loaded, and where. */
#pragma once

/* New text that is the same for as long as those are. `proc` is where /proc is. */
char *kernel_modules_describe(const char *proc);
