# Turns the command's help into the `format` that manual.sh asks for. The input is the main help,
# and then each subcommand's after a line "@command NAME".
#
# An indented line is an entry, "TERM  MEANING", and lines that are indented further go on with its
# meaning. A term that starts with a dash lists options; any other starts with words to choose from.

function add(kind, term, text) {
    n = ++count[section]
    kinds[section, n] = kind
    terms[section, n] = term
    texts[section, n] = text
}

function trimmed(text) {
    sub(/^ +/, "", text)
    return text
}

function extend(text) {
    n = count[section]
    texts[section, n] = trimmed(texts[section, n] " " trimmed(text))
}

BEGIN { section = "" }
/^@command / { section = commands[++command_count] = $2; last = ""; next }
/^$/ { last = ""; next }
/^Usage: / || (last == "usage" && /^ /) {
    add(last = "usage", "", substr($0, index($0, "gridstride")))
    next
}
/^Example: / { add(last = "example", "", substr($0, 10)); next }
/^    / && last == "entry" { extend($0); next }
/^  / {
    line = trimmed($0)
    gap = section == "" ? index(line, " ") : index(line "  ", "  ")
    add(last = "entry", substr(line, 1, gap - 1), trimmed(substr(line, gap)))
    if (section == "")
        summaries[terms[section, n]] = texts[section, n]
    next
}
last == "prose" { extend($0); next }
{ add(last = "prose", "", $0) }

# ---- The manual page

function roff(text) {
    gsub(/\\/, "\\e", text)
    gsub(/-/, "\\-", text)
    gsub(/'/, "\\(aq", text)
    gsub(/"/, "\\(dq", text)
    gsub(/`/, "\\(ga", text)
    return "\\&" text
}

function man_section(name,    k, kind, text) {
    for (k = 1; k <= count[name]; k++) {
        kind = kinds[name, k]
        text = roff(texts[name, k])
        if (kind == "usage")
            print ".br\n.B " text
        else if (kind == "entry")
            print ".TP\n.B " roff(terms[name, k]) "\n" text
        else if (kind == "example")
            print ".PP\nExample:\n.B " text
        else
            print ".PP\n" text
    }
}

function man(    c) {
    print ".TH GRIDSTRIDE 1 \"\" \"Gridstride " version "\" \"User Commands\"\n.nh\n.ad l"
    print ".SH NAME\ngridstride \\- run, check and profile CUDA programs, with or without a GPU"
    print ".SH SYNOPSIS"
    man_section("")
    print ".SH COMMANDS"
    for (c = 1; c <= command_count; c++) {
        print ".SS " commands[c]
        man_section(commands[c])
    }
    print ".SH SEE ALSO\n.BR nvcc (1),\nand the docs folder of Gridstride's source."
}

# ---- Completions

# Fills `words`, `meanings` and `values` with what may follow a subcommand, and returns their number.
function list_words(name,    k, j, parts, part_count, total, term) {
    words[total = 1] = "--help"
    meanings[1] = "say how to use it"
    values[1] = 0
    for (k = 1; k <= count[name]; k++) {
        if (kinds[name, k] != "entry")
            continue
        term = terms[name, k]
        if (term !~ /^-/)
            sub(/ .*/, "", term)
        part_count = split(term, parts, term ~ /^-/ ? ", " : "[|]")
        for (j = 1; j <= part_count; j++) {
            sub(/[ =].*/, "", parts[j])
            if (parts[j] !~ /^(-+[A-Za-z]|[a-z])[-a-z0-9]*$/)
                continue
            words[++total] = parts[j]
            meanings[total] = texts[name, k]
            values[total] = term ~ / [^-]/
        }
    }
    return total
}

function quoted(text) {
    gsub(/'/, "'\"'\"'", text)
    return "'" text "'"
}

function bash(    c, k, total, all) {
    print "_gridstride() {\n    local word words\n    for word in \"${COMP_WORDS[@]:0:COMP_CWORD}\"; do"
    print "        [[ $word == -- ]] && return\n    done\n    case $COMP_CWORD:${COMP_WORDS[1]} in"
    for (c = 1; c <= command_count; c++)
        all = all commands[c] " "
    print "    1:*) words='" all "--help --version' ;;"
    for (c = 1; c <= command_count; c++) {
        total = list_words(commands[c])
        all = options = ""
        for (k = 1; k <= total; k++) {
            all = all " " words[k]
            if (words[k] ~ /^-/)
                options = options " " words[k]
        }
        if (all != options)
            print "    2:" commands[c] ") words='" trimmed(all) "' ;;"
        print "    *:" commands[c] ") [[ $2 == -* ]] && words='" trimmed(options) "' ;;"
    }
    print "    esac\n    mapfile -t COMPREPLY < <(compgen -W \"${words-}\" -- \"$2\")\n}"
    print "complete -o default -F _gridstride gridstride"
}

function zsh(    c, k, total) {
    print "#compdef gridstride\nlocal -a choices options"
    print "if (( ${words[(i)--]} < CURRENT )); then _files; return; fi\nif (( CURRENT == 2 )); then"
    for (c = 1; c <= command_count; c++)
        print "    choices+=(" quoted(commands[c] ":" summaries[commands[c]]) ")"
    print "    options=(--help --version)\nelse\n    case $words[2] in"
    for (c = 1; c <= command_count; c++) {
        print "    " commands[c] ")"
        total = list_words(commands[c])
        for (k = 1; k <= total; k++)
            print "        " (words[k] ~ /^-/ ? "options" : "(( CURRENT == 3 )) && choices") \
                  "+=(" quoted(words[k] ":" meanings[k]) ")"
        print "        ;;"
    }
    print "    esac\nfi\nif [[ $PREFIX == -* ]]; then\n    _describe option options"
    print "else\n    _describe command choices || _files\nfi"
}

function fish(    c, k, total, word, how) {
    for (c = 1; c <= command_count; c++) {
        print "complete -c gridstride -f -n __fish_use_subcommand -a " commands[c] \
              " -d " quoted(summaries[commands[c]])
        total = list_words(commands[c])
        for (k = 1; k <= total; k++) {
            word = words[k]
            how = sub(/^--/, "", word) ? " -l " : sub(/^-/, "", word) ? " -s " : \
                  " -n '__fish_is_nth_token 2' -a "
            print "complete -c gridstride -n '__fish_seen_subcommand_from " commands[c] "'" \
                  how word (values[k] ? " -r" : "") " -d " quoted(meanings[k])
        }
    }
}

END {
    if (format == "man")
        man()
    else if (format == "bash")
        bash()
    else if (format == "zsh")
        zsh()
    else
        fish()
}
