/* The options subcommand: the option table as text, or as the page docs/options.md. */
#include "commands.h"
#include "settings.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum {
    HELP_WIDTH = 76
};

static void print_size(int64_t bytes)
{
    static const char *const units[] = {"", "KiB", "MiB", "GiB"};
    size_t unit = 0;
    for (; bytes != 0 && bytes % 1024 == 0 && unit + 1 < COUNT_OF(units); unit++)
        bytes /= 1024;
    printf("%" PRId64 "%s", bytes, units[unit]);
}

static void print_values(const rowtap_option *option)
{
    switch (option->kind) {
    case ROWTAP_OPTION_NUMBER:
        printf("%" PRId64 " to %" PRId64, option->min, option->max);
        break;
    case ROWTAP_OPTION_BYTES:
        print_size(option->min);
        printf(" to ");
        print_size(option->max);
        break;
    case ROWTAP_OPTION_BOOLEAN:
        printf("true, false");
        break;
    case ROWTAP_OPTION_CHOICE:
        for (const char *at = option->choices; *at; at++)
            printf(*at == '|' ? ", " : "%c", *at);
        break;
    default:
        printf(option->secret ? "secret text" : "text");
    }
}

static void print_wrapped(const char *text)
{
    while (*text) {
        size_t length = strcspn(text, " ");
        for (size_t end = length; end <= HELP_WIDTH && text[length]; end++) {
            if (text[end] == ' ' || !text[end])
                length = end;
        }
        printf("    %.*s\n", (int)length, text);
        text += length + strspn(text + length, " ");
    }
}

static void print_entry(const rowtap_option *option)
{
    printf("%s: ", option->key);
    print_values(option);
    if (option->default_value)
        printf(" (default %s)", option->default_value);
    printf("\n");
    print_wrapped(option->help ? option->help : "");
}

static void print_row(const rowtap_option *option)
{
    printf("| `%s` | ", option->key);
    print_values(option);
    printf(" | %s | ", option->default_value ? option->default_value : "");
    for (const char *at = option->help; at && *at; at++)
        printf(strchr("|*<", *at) ? "\\%c" : "%c", *at);
    printf(" |\n");
}

/* Returns the index after the last option. */
static size_t print_section(const rowtap_driver *driver, size_t first, bool markdown)
{
    if (markdown && rowtap_option_at(driver, first))
        printf("\n## %s%s\n\n| Option | Values | Default | Meaning |\n|---|---|---|---|\n",
               driver ? "Driver " : "Every source", driver ? driver->name : "");
    size_t index = first;
    for (; rowtap_option_at(driver, index); index++)
        (markdown ? print_row : print_entry)(rowtap_option_at(driver, index));
    return index;
}

rowtap_status command_options(const arguments *given, rowtap_config *config, rowtap_error **error)
{
    (void)config;
    const char *format = arguments_get(given, ARGUMENT_FORMAT);
    bool markdown = format && strcmp(format, "markdown") == 0;
    if (format && !markdown && strcmp(format, "text") != 0)
        return FAIL(error, ROWTAP_BAD_USAGE, "unknown format \"%s\"\nGive text or markdown.", format);
    if (markdown)
        printf("# Options\n\nSet these with `rowtap_config_set`, or with `-o KEY=VALUE` in the command. This page is "
               "the output of\n`rowtap options --format markdown`.\n");
    size_t shared = print_section(NULL, 0, markdown);
    for (size_t i = 0; settings_driver_at(i); i++)
        print_section(settings_driver_at(i), shared, markdown);
    return ROWTAP_OK;
}
