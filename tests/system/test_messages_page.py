"""docs/messages.md has a row for each message in the source, and for no other.

A message is any string literal of several words, so one cannot escape by a new way of printing.
The page quotes its head: up to the first semicolon or colon, with … for each value.
"""

import re

from rigs.paths import CHECKOUT

PAGE = CHECKOUT / "docs/messages.md"

# No messages: HTML, --help, what is looked for in other text, and what only frames a message.
OTHER_FILES = {"page.c", "help.c", "syntax.c", "activity.c", "replicas.c", "merged.c"}
OTHER_FILES |= {"exposition.c"}  # The text of /metrics.
OTHER_CALLS = r"g_str_equal|g_str_has_\w+|g_strcmp0|strn?cmp|strstr|text_number|_Static_assert"
OTHER_CALLS += "|g_debug"
OTHER_TEXT = (
    r"\[.*\]",  # Names of frames.
    r"Max [a-z ]+|/.* \(deleted\)",  # Lines in /proc.
    r"StubRoutines .*|Stub Generator|.*\(stub gen\)|I2C/C2I adapters",  # Names of code in a JVM.
    r"\.pushsection .*",
    r"Sampling at .*|of … s|, … samples|Open …/…|and … more JVM…|jprof-bpf …",
    r"Open …|Shares are of … samples before and … after\.|No method's share .*",
    r"… \(see jprof-bpf …--help\)",
    r"Read …, …\.|from … to …|and … more",
)

STRING = r'"(?:\\.|[^"\\])*"'
MACRO = r"\b[A-Z][A-Z_]+[a-z]?\d*\b"
GAP = r"(?:\s|\\\n)*"
COMMENT_OR_CHARACTER = r"/\*.*?\*/|//[^\n]*|'(?:\\.|[^'\\])+'"
TOKEN = re.compile(
    rf"{COMMENT_OR_CHARACTER}|(?P<text>{STRING}(?:{GAP}(?:{STRING}|{MACRO}))*)", re.S
)
CONVERSION = re.compile(r"%[-#\d.*]*[hlz]*[a-z]")
OPEN_CALL = re.compile(r"(\w+)\([^()]*$")


def head_of(literals):
    parts = re.findall(f"{STRING}|{MACRO}", literals)
    text = "".join(
        part[1:-1] if part[0] == '"' else "u" if "PRI" in part else "…" for part in parts
    )
    text = text.replace('\\"', '"').replace("\\n", " ").removeprefix("jprof-bpf: ")
    text = "%".join(CONVERSION.sub("…", piece) for piece in text.split("%%"))
    return re.split("[;:] ", re.sub("…+", "…", text))[0].strip()


def messages_in(source):
    for token in TOKEN.finditer(source):
        if not token["text"]:
            continue
        head = head_of(token["text"])
        call = "".join(OPEN_CALL.findall(source[: token.start()][-200:]))
        is_other = re.fullmatch("|".join(OTHER_TEXT), head) or re.fullmatch(OTHER_CALLS, call)
        if " " in head and re.search("[a-z]{3}", head) and not is_other:
            yield head


def messages_in_source():
    files = [each for each in CHECKOUT.glob("userspace/**/*.[ch]") if each.name not in OTHER_FILES]
    return {head: file.name for file in files for head in messages_in(file.read_text("utf-8"))}


def rows_of_page():
    """A row may quote several messages."""
    rows = re.findall(r"^\| (`.*?`) \|(.*)\|$", PAGE.read_text("utf-8"), re.M)
    return [(head, rest) for quotes, rest in rows for head in re.findall("`(.*?)`", quotes)]


def test_messages_are_found_however_they_are_written():
    source = r"""
        /* "a comment" */ char quote = '"';
        #define REASON \
            "it is " \
            "busy; wait"
        fail(error, "it has %" PRIu64 " of %.0f%% in \"%s\": add more", used, share, name);
        const char *causes[] = {"out of luck", "[some frame]", "word"};
        if (strstr(text, "its own words")) puts("no " SOME_PATH " here\n");
    """
    expected = ["it is busy", 'it has … of …% in "…"', "out of luck", "no … here"]
    assert list(messages_in(source)) == expected


def test_each_message_has_a_row():
    """Part of a message may be quoted in the answer."""
    on_page = re.findall("`(.*?)`", PAGE.read_text("utf-8"))
    missing = [
        f"{at}: `{head}`" for head, at in messages_in_source().items() if head not in on_page
    ]
    assert not missing, "\n".join([f"add to {PAGE}, or to OTHER_TEXT here:", *missing])


def test_each_row_has_a_message_and_an_answer():
    rows = rows_of_page()
    in_source = messages_in_source()
    assert [head for head, _ in rows if head not in in_source] == []
    assert [head for head, rest in rows if not all(map(str.strip, rest.split("|")))] == []
    assert len(rows) == len(dict(rows))
