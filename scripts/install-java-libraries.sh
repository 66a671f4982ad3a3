#!/bin/bash
# install-java-libraries.sh CACHE: puts the libraries that the tests need into folders of CACHE.
set -euo pipefail
# shellcheck source=scripts/maven.sh
source "$(dirname "$0")/maven.sh"

cache=$(realpath -m "$1")

install_with_dependencies() { # FOLDER GROUP ARTIFACT VERSION
    local project
    project=$(mktemp)
    cat > "$project" << END
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>tests</groupId><artifactId>$1</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>$2</groupId><artifactId>$3</artifactId><version>$4</version></dependency>
  </dependencies>
</project>
END
    install_from_maven "$cache/$1" dependency:copy-dependencies --file "$project"
    rm "$project"
}

# It unpacks its native code under a random name.
install_from_maven "$cache/snappy-java" dependency:copy \
    -Dartifact=org.xerial.snappy:snappy-java:1.1.10.7 -Dmdep.stripVersion
install_with_dependencies spring-boot org.springframework.boot spring-boot-starter-web 3.5.16
# Two readers of JFR files besides the JDK's own.
install_with_dependencies mission-control org.openjdk.jmc flightrecorder 9.1.2
install_from_maven "$cache/jfr-converter" dependency:copy \
    -Dartifact=tools.profiler:jfr-converter:4.5 -Dmdep.stripVersion
