/*
 * What the formats have in common when they judge an answer. Proxies, login pages and other servers
 * answer too, so only one in the protocol's own form can deliver a request or give it up.
 */
#pragma once

#include "format/wire/format.h"

#include <protobuf-c/protobuf-c.h>

#define MAX_WHY_BYTES 1000

/* New text: the body up to its first NUL. */
char *answer_as_text(GBytes *body);

bool answer_has_type(const WireReply *reply, const char *media_type);

/* NULL unless the reply has that type, and its body is such a message. */
ProtobufCMessage *answer_unpack(const WireReply *reply, const char *media_type,
                                const ProtobufCMessageDescriptor *message_type);
void answer_free_unpacked(ProtobufCMessage *message);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProtobufCMessage, answer_free_unpacked)

/* For the protocol's own refusal of a request's content. `text` is its message. */
Answer answer_of_rejection(const char *text);

/* For any other answer but the protocol's success. The request is kept. */
Answer answer_of_failure(unsigned status, const char *text);

/* New text for the `why` of WireFormat.judge. */
char *answer_explain(const WireReply *reply, const char *text);
