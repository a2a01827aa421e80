/* Options: text keys and values, checked as they are set. docs/options.md lists them. */
#ifndef ROWTAP_CONFIG_H
#define ROWTAP_CONFIG_H

#include <rowtap/key.h>

ROWTAP_BEGIN_DECLS

typedef struct rowtap_config rowtap_config;
typedef struct rowtap_driver rowtap_driver;

typedef enum rowtap_option_kind {
    ROWTAP_OPTION_TEXT = 0,
    ROWTAP_OPTION_NUMBER = 1,  /* a whole number from `min` to `max` */
    ROWTAP_OPTION_BYTES = 2,   /* the same, and may end in KiB, MiB or GiB */
    ROWTAP_OPTION_BOOLEAN = 3, /* true or false; also on, off, yes, no, 1, 0 */
    ROWTAP_OPTION_CHOICE = 4,  /* one of `choices` */
} rowtap_option_kind;

typedef struct rowtap_option {
    size_t size;
    const char *key;
    rowtap_option_kind kind;
    const char *default_value; /* NULL if it has none */
    int64_t min;
    int64_t max;
    const char *choices; /* in lower case, separated by '|'. One such as "message=TEXT" takes any text after its '=' */
    bool secret;         /* its value never appears in a message */
    const char *help;
} rowtap_option;

/* Makes a configuration for one driver, which must outlive everything opened with it. The caller frees *out. Whatever
 * is opened with a configuration takes its own copy. */
ROWTAP_API rowtap_status rowtap_config_new(const rowtap_driver *driver, rowtap_config **out, rowtap_error **error);
ROWTAP_API void rowtap_config_free(rowtap_config *config);

/* Fails with ROWTAP_BAD_USAGE for an unknown key or a bad value. A NULL value restores the default. */
ROWTAP_API rowtap_status rowtap_config_set(rowtap_config *config, const char *key, const char *value,
                                           rowtap_error **error);

/* The value or the default; NULL if there is neither. It lives until the option is set again. */
ROWTAP_API const char *rowtap_config_get(const rowtap_config *config, const char *key);

/* The value of a number, bytes or boolean option; 0 if it has none. */
ROWTAP_API int64_t rowtap_config_get_number(const rowtap_config *config, const char *key);

/* Lists the library's options, then those of `driver`, which may be NULL. Gives NULL past the last. */
ROWTAP_API const rowtap_option *rowtap_option_at(const rowtap_driver *driver, size_t index);

/* Orders text keys with `comparator`, which is retained, instead of the one that chunk.compare names. */
ROWTAP_API void rowtap_config_set_comparator(rowtap_config *config, const rowtap_comparator *comparator);

typedef enum rowtap_severity {
    ROWTAP_SEVERITY_INFO = 1,
    ROWTAP_SEVERITY_WARNING = 2,
    ROWTAP_SEVERITY_ERROR = 3,
} rowtap_severity;

/* Called from any of rowtap's threads, also at once. It must not call back into the capture. */
typedef void rowtap_logger(void *context, rowtap_severity severity, const char *message);
ROWTAP_API void rowtap_config_set_logger(rowtap_config *config, rowtap_logger *logger, void *context);

/* Called from any of rowtap's threads before each new connection. It writes the password, terminated, to `buffer` and
 * returns true, or returns false to use the configured one. */
typedef bool rowtap_password_source(void *context, char *buffer, size_t capacity);
ROWTAP_API void rowtap_config_set_password_source(rowtap_config *config, rowtap_password_source *source, void *context);

ROWTAP_END_DECLS
#endif
