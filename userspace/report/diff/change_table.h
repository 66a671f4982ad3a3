/* What diff shows on the terminal: the methods whose share of self time changed most. */
#pragma once

#include "profile/recording.h"

/* A new string. Both profiles have samples. */
char *change_table_format(const Profile *before, const Profile *after);
