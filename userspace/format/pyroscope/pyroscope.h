/* Pyroscope's push protocol: a request is a list of pprof files, each with its labels. */
#pragma once

#include "format/wire/format.h"

extern const WireFormat PYROSCOPE_FORMAT;
