/* What diff shows on the terminal: the methods, and the endings, whose share changed most. */
#pragma once

#include "profile/recording.h"

/* A new string. Both profiles have samples, and the same measure. */
char *change_table_format(const Profile *before, const Profile *after);
