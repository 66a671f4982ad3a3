/* GNU build ids, which tell one build of a file from another. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* In hexadecimal. NULL if it is too short or too long to be one. */
char *build_id_format(const uint8_t *bytes, size_t size);

/* From a file of bare ELF notes, such as /sys/kernel/notes. NULL if it has none. */
char *build_id_from_notes(const char *path);
