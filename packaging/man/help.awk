# Turns a --help into roff. It knows usage lines, headings that end in a colon, indented entries
# with two spaces before their text, and paragraphs.

function escaped(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    return "\\&" text
}

# The options that every command takes are on the page once.
of_command && /^Options.*:$/ { exit }

/^ *$/ { gap = 1; next }

/^Usage: / {
    usage = escaped(substr($0, length("Usage: ") + 1))
    print of_command ? ".SS \"" usage "\"" : ".SH SYNOPSIS\n.B " usage "\n.SH DESCRIPTION"
    fresh = 1
    gap = 0
    next
}

gap && /^[^ ].*:$/ {
    print ".SS \"" escaped(substr($0, 1, length($0) - 1)) "\""
    fresh = 1
    gap = 0
    next
}

/^  / {
    text = $0
    sub(/^ +/, "", text)
    # Only the rest of an entry's text is indented further than a long option.
    if (!/^       /) {
        width = match(text, /  +/) ? RSTART - 1 : length(text)
        print ".TP\n.B " escaped(substr(text, 1, width))
        text = substr(text, width + 1)
        sub(/^ +/, "", text)
    }
    if (text != "")
        print escaped(text)
    fresh = gap = 0
    next
}

{
    if (gap && !fresh)
        print ".PP"
    print escaped($0)
    fresh = gap = 0
}
