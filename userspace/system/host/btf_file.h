/* The file that --btf names: raw BTF, or an ELF file with a .BTF section. */
#pragma once

#include "base/error.h"

/* Whether it describes some kernel, and libbpf can follow all its references. */
bool btf_file_is_sound(const char *path, GError **error);
