/* Turns the stack traces of one chunk into frames, named as our own recordings name them. */
#pragma once

#include "format/jfr/chunk.h"
#include "profile/recording.h"

typedef struct {
    Chunk *chunk;
    Recording *recording;
    KeyMap methods; /* a FrameId by a method's key and a frame type's */
    KeyMap frames;  /* the same, by the line too */
    GArray *path;   /* of FrameId: the stack that was read last */
} StackReader;

StackReader stack_reader_make(Chunk *chunk, Recording *recording);
void stack_reader_clear(StackReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StackReader, stack_reader_clear)

/* A new string, or NULL: the internal name of the class that the field refers to. */
char *class_name_read(Chunk *chunk, const Record *from, JfrFieldName field);

/* Sets the sample's truncation, and its frames, which last until the next call. */
bool stack_reader_read(StackReader *reader, const Record *event, Sample *sample, GError **error);
