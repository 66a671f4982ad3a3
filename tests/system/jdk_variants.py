"""Each JDK under test, and again with an AOT cache, which renames and moves generated code."""

import os

import pytest

from conftest import require_jdk
from rigs.jdk import FIRST_WITH_AOT_CACHE, RELEASES

# A release, and whether it has the cache.
WITH_AOT_CACHE = {f"{each}-aot": (each, True) for each in RELEASES if each >= FIRST_WITH_AOT_CACHE}
VARIANTS = {each: (each, False) for each in RELEASES} | WITH_AOT_CACHE


def jdk_of(variant):
    jdk = require_jdk(variant[0])
    return jdk.with_aot_cache() if variant[1] else jdk


def on_variants(*, usual, first=8, among=VARIANTS):
    """`make test` runs the usual ones, such as 21 or "27-aot", and `make test-every-jdk` all."""
    names = among if os.environ.get("JPROF_EVERY_JDK") else usual
    chosen = {f"jdk{name}": among[name] for name in names if among[name][0] >= first}
    return pytest.mark.parametrize("variant", chosen.values(), ids=chosen)
