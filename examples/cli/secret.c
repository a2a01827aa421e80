/* Finding passwords. People forget to percent-encode them, so when in doubt this masks too much. */
#include "secret.h"

#include <string.h>

static void mask_span(char *start, char *end)
{
    char *scheme = strstr(start, "://");
    char *user = scheme && scheme < end ? scheme + strlen("://") : start;
    char *colon = memchr(user, ':', (size_t)(end - user));
    char *keyword = strstr(user, "password=");
    char *host = end;
    while (colon && host > colon && *host != '@')
        host--;
    if (colon && host > colon)
        memset(colon + 1, '*', (size_t)(host - colon - 1));
    if (keyword && keyword < end) {
        char *value = keyword + strlen("password=");
        memset(value, '*', (size_t)(end - value));
    }
}

void secret_mask_argument(char *word)
{
    mask_span(word, word + strlen(word));
}

void secret_mask_message(char *text)
{
    for (char *uri = strstr(text, "://"); uri; uri = strstr(uri + 1, "://"))
        mask_span(uri, uri + strcspn(uri, " \n"));
}
