/* The parts of reading an ELF file. They run in a worker process, since the file is untrusted. */
#pragma once

#include "runtime/native/elf_digest.h"
#include "runtime/native/frame_rules.h"

#include <gelf.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

/* NULL unless it is a 64-bit ELF file within the limits. `fd` may be closed afterwards. */
Elf *elf_file_open(int fd);

/* Returns NULL if there is none, or it has no contents here. */
Elf_Scn *elf_file_section(Elf *elf, const char *name);

/* Empty if it has none. */
const char *elf_file_soname(Elf *elf);

/* `text` if it is a string of at most MAX_LABEL_BYTES, else NULL. */
const char *elf_label(const char *text);

/* The functions that .eh_frame describes, without names. */
SymbolTable *eh_frame_functions(Elf *elf);

/* A C++ or Rust name, without parameters. NULL if it is not mangled, or would be too long. */
char *demangle(const char *name);

/* The functions of .symtab and .dynsym, demangled, and those of `described` that have no symbol. */
SymbolTable *elf_functions(Elf *elf, Elf *debug_file, const SymbolTable *described);

/* An a{st} of the exported symbols that runtimes need. */
GVariant *elf_exports(Elf *elf);

/* Adds a union unwind_row, in place of any at or above its address, unless it changes nothing. */
void unwind_rows_append(GArray *rows, uint64_t address, struct unwind_rule rule);

/* The rules of `preferred`, and where it has none, those of `others`. */
GArray *unwind_rows_merge(const GArray *preferred, const GArray *others);

/* Sorted rows for the functions of eh_frame_functions(). */
GArray *described_rows(Elf *elf, const SymbolTable *described);

/* Sorted rows for the code outside `described`, worked out from its instructions. */
GArray *inferred_rows(Elf *elf, const SymbolTable *described, const SymbolTable *functions);

/*
 * Appends the functions of a Go program (1.18 or later) and their unwind rows, both in order.
 * Returns false, and they are of no use, if it has no sound table.
 */
bool go_table_add(Elf *elf, SymbolTable *functions, GArray *rows);
