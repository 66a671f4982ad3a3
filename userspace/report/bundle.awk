# Joins a page's module and all that it imports into one script, or their style sheets into one:
#
#     awk -v part=script|style -f bundle.awk viewer/profile.js
#
# Each module keeps a scope of its own. NAME.css goes wherever NAME.js goes, after style.css.
# Only `import { a, b } from "PATH.js";` and `export class|const|function` are understood, where
# PATH is ./NAME, ./FOLDER/NAME or ../FOLDER/NAME. No two modules may have the same NAME.
# Blank lines and lines of comment are dropped, so a string must not span lines.

function fail(message) {
    print message > "/dev/stderr"
    exit 1
}

function variable_of(module) {
    sub(/^.*\//, "", module)
    return "module_" module
}

function print_file(path,    line) {
    while ((getline line < path) > 0)
        print line
}

# Adds the imported module, and returns the statement that takes names from it.
function link(statement, importer,    parts, module) {
    if (statement !~ /^import [{][^}]*[}] from "([.]|[.][.]?\/[a-z]+)\/[a-z_]+[.]js";$/ ||
        statement ~ / as /)
        fail(importer ".js: cannot bundle: " statement)
    split(statement, parts, /[{}]|[.]js"|"/)
    module = importer
    sub(/[^\/]*$/, parts[4], module)
    sub(/\/([a-z]+\/[.])?[.]\//, "/", module)
    add_module(module)
    return "const {" parts[2] "} = " variable_of(module) ";"
}

function exported_name(line, path,    words) {
    sub(/^export (async )?/, "", line)
    if (line !~ /^(class|const|function[*]?) [A-Za-z_]/)
        fail(path ": cannot bundle: export " line)
    split(line, words, /[^A-Za-z0-9_]+/)
    return words[2]
}

function add_module(module,    path, status, line, more, body, exports, in_comment) {
    path = module ".js"
    if (progress[module] == "begun")
        fail(path ": is part of a cycle of imports")
    if (progress[module] == "done")
        return
    progress[module] = "begun"
    while ((status = (getline line < path)) > 0) {
        if (line ~ /^ *\/[*][*]/ && line !~ /[*]\/./)
            in_comment = 1
        if (in_comment || line ~ /^ *(\/\/|$)/) {
            in_comment = in_comment && line !~ /[*]\/$/
            continue
        }
        if (line ~ /^import /) {
            while (line !~ /;$/ && (getline more < path) > 0)
                line = line more
            line = link(line, module)
        } else if (line ~ /^export /) {
            exports = exports " " exported_name(line, path) ","
            sub(/^export /, "", line)
        }
        body = body line "\n"
    }
    if (status < 0)
        fail(path ": cannot be read")
    progress[module] = "done"

    if (part == "style")
        print_file(module ".css")
    else
        printf "const %s = await (async () => {\n%sreturn {%s };\n})();\n",
            variable_of(module), body, exports
}

BEGIN {
    folder = page = ARGV[1]
    sub(/\/[^\/]*$/, "", folder)
    sub(/[.]js$/, "", page)
    if (part == "style")
        print_file(folder "/style.css")
    add_module(page)
}
