/* The HTML pages. Each is one file that holds its style, its script and its data. */
#pragma once

#include "profile/call_tree.h"

#include <stdio.h>

/* `summary` is from summary_format(): of all profiles for the index, else of the tree's alone. */
void page_write_index(FILE *out, const char *summary);
void page_write_profile(FILE *out, const char *summary, const CallTree *tree);
