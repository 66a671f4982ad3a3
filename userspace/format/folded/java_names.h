/* Tells Java methods from other functions, in files that give only names. */
#pragma once

#include <stdbool.h>

/*
 * If `name` is surely a Java method, a new string that spells it as every output does, else NULL.
 * It takes `java.util.HashMap.get`, `java/util/HashMap.get` and perf's `java/util/HashMap:::get`,
 * with or without types, but without a line number. With `is_marked`, the file says that a JIT
 * compiler or an interpreter ran it, and obfuscated names pass too.
 */
char *java_names_recognize(const char *name, bool is_marked);

/*
 * The same for what can be a class, such as `shop.Cart` or `byte[]`, without any part that differs
 * between runs. So can any plain word, since obfuscated classes have names like `a`.
 */
char *java_names_recognize_class(const char *name);

/* Whether a class that was recognized is named as is usual, and so is not taken for a method. */
bool java_names_is_capitalized(const char *class_name);
