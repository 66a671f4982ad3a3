#!/bin/bash
# deb.sh ROOT OUTPUT: makes the Debian package, from the folder that `make install` has filled.
set -euo pipefail
shopt -s inherit_errexit
umask 022
# shellcheck source=packaging/debian-files.sh
source packaging/debian-files.sh

root=$1
program=$root/usr/bin/jprof-bpf
documents=$root/usr/share/doc/jprof-bpf

# So that apt takes a later commit of a release for an upgrade.
commit_time=$(date --utc --date="@$(packaging/commit.sh time)" +%Y%m%d%H%M%S)
deb_version=$VERSION+git$commit_time.$(packaging/commit.sh name | tr - .)

# What each library's package asks of programs that are built against it.
dependencies() {
    local soname package
    for soname in $(needed_by "$program"); do
        [[ $soname != ld-linux* ]] || continue
        package=$(packages_of "$(library_path "$soname")")
        dpkg-query --control-show "$package" shlibs | sed -n "s/^${soname/.so./ } //p" | grep . ||
            fail "$package does not say which of its versions have $soname"
    done | sort -u | paste --serial --delimiters=, | sed 's/,/, /g'
}

add_documents() {
    local packages
    mkdir -p "$documents/examples"
    cp -r README.md docs "$documents"
    cp -r examples/kubernetes examples/systemd "$documents/examples"
    sed -i s,/usr/local/bin/,/usr/bin/, "$documents"/examples/systemd/*
    gzip -9n < CHANGELOG.md > "$documents/NEWS.gz"
    gzip -9n > "$documents/changelog.gz" << END
jprof-bpf ($deb_version) unstable; urgency=medium

  * See NEWS.gz.

 -- $MAINTAINER  $(date --utc --rfc-email --date="@$SOURCE_DATE_EPOCH")
END
    # shellcheck disable=SC2046 # One word for each file.
    packages=$(packages_of $(linked_archives))
    # shellcheck disable=SC2086
    { cat LICENSE; notices_of $packages; } > "$documents/copyright"
}

add_lintian_overrides() {
    install -D -m 644 /dev/stdin "$root/usr/share/lintian/overrides/jprof-bpf" << END
# The helper is loaded into JVMs with any libc, and its symbols name its frames in their profiles.
jprof-bpf: shared-library-lacks-prerequisites [usr/lib/jprof-bpf/libjprof-helper.so]
jprof-bpf: unstripped-binary-or-object [usr/lib/jprof-bpf/libjprof-helper.so]
END
}

add_control_files() {
    local depends size
    depends=$(dependencies)
    size=$(find "$root" -type f -printf '%s\n' | awk '{ sum += int($1 / 1024) + 1 } END { print sum }')
    mkdir "$root/DEBIAN"
    (cd "$root" && find usr -type f | sort | xargs md5sum) > "$root/DEBIAN/md5sums"
    cat > "$root/DEBIAN/control" << END
Package: jprof-bpf
Version: $deb_version
Architecture: $ARCHITECTURE
Maintainer: $MAINTAINER
Installed-Size: $size
Depends: $depends
Recommends: ca-certificates, libcurl4 (>= 7.77), libmicrohttpd12
Section: devel
Priority: optional
Description: system-wide profiler for JVM containers
 One command gives a flame graph per container, with whole stacks through
 Java, JNI and libc into the kernel. It needs no JVM flag or restart, and
 no JDK on the host. As an agent, it samples all the time, and can push to
 Pyroscope or as OTLP.
 .
 The recommended packages are for the agent's --push and --listen.
END
}

$STRIP --remove-section=.comment "$program"
gzip -9n "$root/usr/share/man/man1/jprof-bpf.1"
add_documents
add_lintian_overrides
add_control_files
chmod -R u=rwX,go=rX,ug-s "$root"
find "$root" -exec touch --date="@$SOURCE_DATE_EPOCH" {} +
dpkg-deb --root-owner-group -Zxz --build "$root" "$2" > /dev/null
