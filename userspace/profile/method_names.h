/*
 * The names that tell overloads apart. A Java method has its parameters in its name, as in
 * `Cart.add(Item, int)`, only where the profiles hold another of the same name.
 */
#pragma once

#include "profile/recording.h"

typedef struct MethodNames MethodNames;

MethodNames *method_names_new(const Profile *const *profiles, size_t count);
void method_names_free(MethodNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MethodNames, method_names_free)

/* The frame's own `name`, or else a string that lasts as long as `names`. */
const char *method_names_get(const MethodNames *names, const Frame *frame);
