"""Each JDK under test, and again with an AOT cache, which renames and moves generated code."""

import os

import pytest

from conftest import JDK_RELEASES, require_jdk
from rigs.jdk import FIRST_WITH_AOT_CACHE

# A release, and whether it has the cache.
VARIANTS = [(release, False) for release in JDK_RELEASES]
WITH_AOT_CACHE = [(release, True) for release in JDK_RELEASES if release >= FIRST_WITH_AOT_CACHE]
VARIANTS += WITH_AOT_CACHE if os.environ.get("JPROF_EVERY_JDK") else WITH_AOT_CACHE[-1:]


def variant_id(variant):
    return f"jdk{variant[0]}{'-aot' if variant[1] else ''}"


def jdk_of(variant):
    jdk = require_jdk(variant[0])
    return jdk.with_aot_cache() if variant[1] else jdk


def on_variants(first=8, usual=JDK_RELEASES):
    """`make test` runs the usual releases and the newest, and `make test-every-jdk` all."""
    releases = JDK_RELEASES if os.environ.get("JPROF_EVERY_JDK") else [*usual, JDK_RELEASES[-1]]
    chosen = [each for each in VARIANTS if each[0] >= first and each[0] in releases]
    return pytest.mark.parametrize("variant", chosen, ids=variant_id)
