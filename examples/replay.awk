# Applies JSON lines to empty tables, and prints each row after its table's name. An event that is missing or repeated
# is an error. It is for the demos' tables, whose values hold no braces, and whose keyless rows are only inserted.
BEGIN { FS = "\"" }

function field(name) {
    if (!match($0, "\"" name "\":[{][^}]*[}]")) return ""
    return substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 3)
}

function refuse(fault) {
    print "line " NR " " fault ": " $0 >"/dev/stderr"
    exit 1
}

$4 ~ /^(insert|update|delete)$/ && seen[$(NF - 1)]++ { refuse("is a repeat") }

$4 == "truncate" {
    for (key in rows) if (index(key, $8 " ") == 1) delete rows[key]
}

$4 == "update" || $4 == "delete" {
    key = $8 " " field(field("old_key") != "" ? "old_key" : "key")
    if (!(key in rows)) refuse("changes a row that is absent")
    if (field("before") != "" && rows[key] != $8 " " field("before")) refuse("follows a change that is missing")
    delete rows[key]
}

$4 == "read" || $4 == "insert" || $4 == "update" {
    key = $8 " " (field("key") != "" ? field("key") : NR)
    if (key in rows) refuse("adds a row that is present")
    rows[key] = $8 " " field("after")
}

END { for (key in rows) print rows[key] }
