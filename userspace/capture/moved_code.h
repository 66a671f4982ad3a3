/*
 * Code that a process has copied to anonymous memory at its own address, to get huge pages for it.
 *
 * The file's data stays mapped above the copy, which tells the file and where it is loaded. A
 * worker makes a checksum of each page of its code. Pages that have theirs become a mapping of the
 * file again. The rest stay anonymous, as does all that is writable and so could change unseen.
 */
#pragma once

#include "capture/process.h"

/*
 * Settles a mapping_awaits_comparison(), unless it has to wait for a worker or for events. The
 * pointer is not valid afterwards.
 */
void moved_code_compare(Process *process, Mapping *mapping);

/* Has the anonymous code compared that may be a copy of V8's moved builtins. */
void moved_code_suspect_builtins(Process *process);

/* No event tells of mremap(). So after new anonymous code, this looks if a file's was replaced. */
void moved_code_seek(Process *process);
