/* The driver table. Its `source` is a sql_source, and its `connection` a sql_link. */
#include <rowtap/mysql.h>

#include "base/error.h"
#include "mysql/link/link.h"

#define OPTION(name) .size = sizeof(rowtap_option), .key = (name)

static const rowtap_option options[] = {
    {OPTION("mysql.socket"), .help = "The path of a local socket to connect to, instead of the host and port."},
    {OPTION("mysql.tls"), .kind = ROWTAP_OPTION_CHOICE,
     .choices = "disabled|preferred|required|verify-ca|verify-identity",
     .help = "Whether to use TLS, and what to verify. By default verify-identity if mysql.tls_ca is set, else "
             "preferred."},
    {OPTION("mysql.tls_ca"), .help = "A PEM file of the authorities that may sign the server's certificate."},
    {OPTION("mysql.tls_name"), .help = "The name that the server's certificate must have, if not the host's."},
    {OPTION("mysql.tls_certificate"), .help = "A PEM file with the client's certificate."},
    {OPTION("mysql.tls_key"), .help = "A PEM file with the key of the client's certificate."},
    {OPTION("mysql.allow_cascades"), .kind = ROWTAP_OPTION_BOOLEAN, .default_value = "false",
     .help = "Capture tables that foreign keys change by cascade, although the log omits those changes."},
    {0},
};

static rowtap_status open_source(void *context, const rowtap_config *config, void **out, rowtap_error **error)
{
    (void)context;
    sql_source *source = NULL;
    rowtap_status status = sql_source_open(config, &source, error);
    *out = source;
    return status;
}

static void interrupt_source(void *source)
{
    sql_source_interrupt(source);
}

static void close_source(void *source)
{
    sql_source_close(source);
}

/* Nothing names a replication topology, and an offset must outlive a failover. So the identity is only the kind of
 * server, and it is for log_open to check that this one holds the offset's history. */
static rowtap_status open_link(void *source, void **out, const char **identity, rowtap_error **error)
{
    *out = NULL;
    sql_link *link = NULL;
    TRY(sql_link_open(source, &link, error));
    *out = link;
    *identity = sql_link_source(link)->server.mariadb ? "mariadb" : "mysql";
    return ROWTAP_OK;
}

static void close_link(void *link)
{
    sql_link_close(link);
}

const rowtap_driver *rowtap_mysql_driver(void)
{
    static const rowtap_driver driver = {
        .size = sizeof driver,
        .name = "mysql",
        .options = options,
        .open = open_source,
        .interrupt = interrupt_source,
        .close = close_source,
        .connect = open_link,
        .disconnect = close_link,
    };
    return &driver;
}
