/* Helpers around the public error type. */
#include "base/error.h"

#include <stdio.h>
#include <string.h>

void error_clear(rowtap_error **error)
{
    if (!error)
        return;
    rowtap_error_free(*error);
    *error = NULL;
}

void error_copy(rowtap_error **error, const rowtap_error *original)
{
    if (original->remedy)
        rowtap_error_set(error, original->status, "%s\n%s", original->message, original->remedy);
    else
        rowtap_error_set(error, original->status, "%s", original->message);
    rowtap_error_locate(error, original->table, original->position);
}

const char *errno_text(int number, char buffer[ERRNO_TEXT_SIZE])
{
    if (strerror_r(number, buffer, ERRNO_TEXT_SIZE) != 0)
        (void)snprintf(buffer, ERRNO_TEXT_SIZE, "system error %d", number);
    return buffer;
}
