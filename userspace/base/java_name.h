/* How a Java method is spelled in every output, whichever source named it. */
#pragma once

#include <stdbool.h>

/*
 * Joins a class's internal name (`java/util/HashMap`) and a method's name, both in the JVM's
 * modified UTF-8, into `java.util.HashMap.get` in UTF-8. Lambdas, hidden and generated classes lose
 * their address, counter or random part, so that runs and replicas merge. Control characters become
 * `_`, and a name that is too long is cut. Free the result with g_free().
 */
char *java_name_format(const char *class_name, const char *method_name);

/* Whether java_name_format() took nothing out of these two, when it made `name` of them. */
bool java_name_is_whole(const char *name, const char *class_name, const char *method_name);

/* Any text of a class file, such as a descriptor, in UTF-8 and without control characters. */
char *java_text_format(const char *text);

/* As java_name_format(), for a class alone. An array's is `int[]` or `java.lang.String[][]`. */
char *java_class_format(const char *class_name);

/*
 * Joins the package of a class and its SourceFile attribute into `java/util/HashMap.java`: a
 * relative path that cannot lead upwards. NULL if the attribute is no file's name, as with
 * `<generated>` and `LambdaForm$MH`. Takes and gives text as java_name_format() does.
 */
char *java_source_path(const char *class_name, const char *source_name);

/* Whether the method is one that the JDK puts between a method handle's caller and its target. */
bool java_name_is_glue(const char *name);

/* Whether it is glue, or of a class that was made for a lambda or a proxy. */
bool java_name_is_hidden(const char *name);

/* A new string: `(int, String[])` for the descriptor `(I[Ljava/lang/String;)V`. */
char *java_parameters_format(const char *descriptor, bool with_packages);
