/* The bytes of a file or a pipe, decompressed if they are gzip, and no more than the limit. */
#pragma once

#include "base/error.h"

typedef struct Input Input;

/* Does not take `fd`. Errors do not name the file. */
Input *input_new(int fd, GError **error);
void input_free(Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_free)

/* What has been read and not yet consumed. It stays in place until the next input_fill(). */
char *input_bytes(const Input *input, size_t *length);
void input_consume(Input *input, size_t length);
/* Consumes `length` bytes, and returns them as a new block. The rest moves. */
char *input_take(Input *input, size_t length);

/* Whether input_fill() failed because gzip data ends too early. What came before is sound. */
bool input_is_cut_short(const Input *input);

/* Reads until at least `length` bytes wait, or the input ends. One more byte may be written to. */
bool input_fill(Input *input, size_t length, GError **error);
