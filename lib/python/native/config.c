/* Configurations, and the messages that they log. The library's threads never take the GIL, which could deadlock or
 * outlive the interpreter: they leave their messages here for Python to collect. */
#include "native.h"

#include <rowtap/driver.h>
#ifdef WITH_POSTGRES
#include <rowtap/postgres.h>
#endif
#ifdef WITH_MYSQL
#include <rowtap/mysql.h>
#endif
#ifdef WITH_CHAIN
#include <rowtap/chain.h>
#endif

#include <pthread.h>

enum {
    MAX_WAITING_MESSAGES = 256
};

typedef struct message_list {
    rowtap_severity severities[MAX_WAITING_MESSAGES];
    char *texts[MAX_WAITING_MESSAGES];
    size_t count;
} message_list;

static pthread_mutex_t waiting_lock = PTHREAD_MUTEX_INITIALIZER;
static message_list waiting;

static void keep_message(void *context, rowtap_severity severity, const char *message)
{
    (void)context;
    pthread_mutex_lock(&waiting_lock);
    char *copy = waiting.count < MAX_WAITING_MESSAGES ? strdup(message) : NULL;
    if (copy) {
        waiting.severities[waiting.count] = severity;
        waiting.texts[waiting.count++] = copy;
    }
    pthread_mutex_unlock(&waiting_lock);
}

DEFINE(take_messages)
{
    (void)arguments;
    pthread_mutex_lock(&waiting_lock);
    message_list taken = waiting;
    waiting.count = 0;
    pthread_mutex_unlock(&waiting_lock);

    PyObject *list = PyList_New(0);
    for (size_t i = 0; i < taken.count; i++) {
        if (list)
            list_take(&list, Py_BuildValue("iy", taken.severities[i], taken.texts[i]));
        free(taken.texts[i]);
    }
    return list;
}

static const rowtap_driver *driver_named(const char *name)
{
    static const rowtap_driver *(*const drivers[])(void) = {
#ifdef WITH_POSTGRES
        rowtap_postgres_driver,
#endif
#ifdef WITH_MYSQL
        rowtap_mysql_driver,
#endif
#ifdef WITH_CHAIN
        rowtap_chain_driver,
#endif
        NULL,
    };
    for (size_t i = 0; drivers[i]; i++) {
        if (strcmp(drivers[i]()->name, name) == 0)
            return drivers[i]();
    }
    return NULL;
}

/* Gives None if that driver was not built. */
DEFINE(config_new)
{
    const char *name = NULL;
    if (!PyArg_ParseTuple(arguments, "s", &name))
        return NULL;
    const rowtap_driver *driver = driver_named(name);
    if (!driver)
        Py_RETURN_NONE;
    rowtap_config *config = NULL;
    rowtap_error *error = NULL;
    rowtap_status status = rowtap_config_new(driver, &config, &error);
    if (status == ROWTAP_OK)
        rowtap_config_set_hooks(config, &(rowtap_hooks){.size = sizeof(rowtap_hooks), .log = keep_message});
    return outcome_handle(status, error, HANDLE_CONFIG, config);
}

DEFINE(config_set)
{
    rowtap_config *config = NULL;
    const char *key = NULL;
    const char *value = NULL;
    if (!PyArg_ParseTuple(arguments, "O&sz", as_config, &config, &key, &value))
        return NULL;
    rowtap_error *error = NULL;
    rowtap_status status = rowtap_config_set(config, key, value, &error);
    return outcome(status, error);
}

PyMethodDef config_functions[] = {FUNCTION(take_messages), FUNCTION(config_new), FUNCTION(config_set), {0}};
