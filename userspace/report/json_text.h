/* JSON as text that is safe on a terminal and inside a <script> element: ASCII without `<`. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* A new string that ends in a newline. */
char *json_text(const json_t *json, bool is_compact);
