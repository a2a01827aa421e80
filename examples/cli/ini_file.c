/* INI files through inih. It finds sections and keys, but would cut a value at 200 bytes, or at a semicolon even inside
 * quotes, so values are taken from our own copy of the line. */
#include "ini_file.h"

#include "text_file.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t"
#define NO_BREAK_SPACE "\xc2\xa0"

enum {
    MAX_FILE_MIB = 16,
    NAME_SIZE = 128,
};

typedef struct reading {
    ini_entry entry;
    char *line;
    char *rest;
    size_t joined; /* lines that were appended to this one */
    ini_visitor *visit;
    void *context;
    rowtap_status status;
    rowtap_error **error;
} reading;

static char *trim(char *text)
{
    while ((*text && strchr(SPACES, *text)) || strncmp(text, NO_BREAK_SPACE, 2) == 0)
        text += *text == NO_BREAK_SPACE[0] ? 2 : 1;
    size_t length = strlen(text);
    while (length &&
           (strchr(SPACES, text[length - 1]) || (length > 1 && strcmp(text + length - 2, NO_BREAK_SPACE) == 0))) {
        length -= text[length - 1] == NO_BREAK_SPACE[1] ? 2 : 1;
        text[length] = '\0';
    }
    return text;
}

static char *cut_line(reading *file)
{
    char *line = file->rest + strspn(file->rest, SPACES);
    char *end = line + strcspn(line, "\n");
    for (; *end && end > line && end[-1] == '\\' && !strchr(";#", *line); end += strcspn(end, "\n")) {
        end[-1] = end[0] = ' ';
        file->joined++;
    }
    file->rest = *end ? end + 1 : end;
    *end = '\0';
    return trim(line);
}

/* Indented lines are trimmed, or inih would take them for more of the value above. A line that was joined to the one
 * before is given as a blank, so that inih's numbers are the file's. */
static char *next_line(char *out, int capacity, void *context)
{
    reading *file = context;
    if (!*file->rest || file->status != ROWTAP_OK)
        return NULL;
    file->entry.line++;
    bool was_joined = file->joined > 0;
    file->joined -= was_joined;
    file->line = was_joined ? "" : cut_line(file);
    (void)snprintf(out, (size_t)capacity, "%.*s\n", capacity - 3, file->line);
    return out;
}

static char *find_comment(char *value)
{
    char quote = '\0';
    for (char *at = value; *at; at++) {
        if (!quote && strchr(";#", *at) && (at == value || strchr(SPACES, at[-1])))
            return at;
        if (quote ? *at == quote : strchr("\"'", *at) && strchr(at + 1, *at))
            quote = quote ? '\0' : *at;
    }
    return NULL;
}

static void take_value(ini_entry *entry, char *value)
{
    char *comment = find_comment(value = trim(value));
    if (comment)
        *comment = '\0';
    entry->value = value = trim(value);
    char *closing = *value && strchr("\"'", *value) ? strchr(value + 1, *value) : NULL;
    bool quoted = closing && !closing[1];
    if (quoted) {
        *closing = '\0';
        entry->value++;
    }
    entry->had_comment = comment && !quoted;
}

static const char *fold(const char *name, char out[NAME_SIZE])
{
    size_t length = 0;
    for (; name[length] && length + 1 < NAME_SIZE; length++)
        out[length] = (char)(name[length] == '-' ? '_' : tolower((unsigned char)name[length]));
    out[length] = '\0';
    return trim(out);
}

static int take_entry(void *context, const char *section, const char *key, const char *cut_value)
{
    (void)cut_value;
    reading *file = context;
    char *separator = file->line + strcspn(file->line, "=:");
    char names[2][NAME_SIZE];
    ini_entry entry = file->entry;
    entry.section = fold(section, names[0]);
    entry.key = fold(key, names[1]);
    take_value(&entry, separator + (*separator != '\0'));
    file->status = file->visit(file->context, &entry, file->error);
    return 1;
}

rowtap_status ini_file_read(const char *path, bool lenient, ini_visitor *visit, void *context, rowtap_error **error)
{
    char *text = NULL;
    reading file = {.entry.path = path, .visit = visit, .context = context, .error = error};
    file.status = text_file_read(path, MAX_FILE_MIB, &text, error);
    file.rest = text;
    int bad_line = file.status == ROWTAP_OK ? ini_parse_stream(next_line, &file, take_entry, &file) : 0;
    free(text);
    if (file.status == ROWTAP_OK && bad_line && !lenient)
        return FAIL(error, ROWTAP_BAD_USAGE,
                    "%s, line %d: this is neither KEY = VALUE, a [section] nor a comment\n"
                    "Start a comment with #, and end a line that goes on with a backslash.",
                    path, bad_line);
    return file.status;
}
