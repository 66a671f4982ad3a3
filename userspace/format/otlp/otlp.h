/* OpenTelemetry's profiles over HTTP: a request's profiles share one dictionary. */
#pragma once

#include "format/wire/format.h"

extern const WireFormat OTLP_FORMAT;
