/* The Kafka target. Records and offset go into one transaction, and the offset is read only after every earlier
 * producer is fenced, so nothing can be committed between that reading and this writer's first commit. */
#include <rowtap/source.h>
#include <rowtap/target.h>

#include "base/thread.h"
#include "targets/kafka/claim.h"
#include "targets/kafka/key_schemas.h"
#include "targets/kafka/offsets_topic.h"
#include "targets/kafka/reader.h"
#include "targets/kafka/records.h"
#include "targets/kafka/transaction.h"

#include <poll.h>

enum {
    COMMIT_MS = 500,
    /* An idle writer commits this often. That is how it learns that it is fenced or that the brokers are down, and how
     * others learn that it runs. */
    HEARTBEAT_MS = 2000,
    SILENCE_MS = 3 * HEARTBEAT_MS,
    READER_PATIENCE_MS = 2000,
};

typedef struct kafka_target {
    kafka_settings settings;
    kafka_client producer;
    kafka_topics topics;
    kafka_topic *offsets; /* NULL until that topic exists and has this writer's claim */
    kafka_stored stored;
    kafka_records records;
    buffer place;
    uint64_t run_id;
    bool in_transaction;
    int64_t committed_ms;
} kafka_target;

static void close_target(void *handle)
{
    kafka_target *target = handle;
    if (target->in_transaction)
        kafka_transaction_abort(&target->producer);
    kafka_records_free(&target->records);
    kafka_topics_free(&target->topics);
    kafka_client_close(&target->producer);
    kafka_stored_free(&target->stored);
    kafka_settings_free(&target->settings);
    buffer_free(&target->place);
    memory_free(target);
}

/* The cluster's id stays the same whichever of its brokers the address lists. */
static rowtap_status name_place(kafka_target *target, rowtap_error **error)
{
    char *cluster = rd_kafka_clusterid(target->producer.handle, (int)target->settings.timeout_ms);
    if (!cluster)
        return kafka_client_fail(&target->producer, RD_KAFKA_RESP_ERR__TIMED_OUT, NULL, "learn the cluster's id",
                                 error);
    buffer_printf(&target->place, "kafka://%s/%s", cluster, target->settings.offsets_topic.data);
    rd_kafka_mem_free(target->producer.handle, cluster);
    return buffer_text(&target->place) ? ROWTAP_OK : FAIL_NO_MEMORY(error);
}

static rowtap_status open_encoder(kafka_target *target, rowtap_config *config, rowtap_error **error)
{
    if (rowtap_config_get_number(config, "accept"))
        return FAIL(error, ROWTAP_BAD_USAGE,
                    "the events of the option accept have no order across Kafka's topics and partitions\nLeave the "
                    "option out. To get cascades as plain events, capture to chain:DIR, and from there to Kafka.");
    if (!target->settings.is_debezium)
        return ROWTAP_OK;
    if (target->settings.allows_new_copies && !rowtap_config_get_number(config, "debezium.truncates"))
        return FAIL(error, ROWTAP_BAD_USAGE,
                    "on_table_error=copy-again needs the truncates that debezium.truncates=false leaves out\nLeave out "
                    "one of the two.");
    TRY(rowtap_config_set(config, "debezium.topic_prefix", target->settings.prefix.data, error));
    return rowtap_debezium_new(config, &target->records.encoder, error);
}

/* Also creates the topic if it is missing. */
static rowtap_status claim(kafka_target *target, rowtap_error **error)
{
    target->offsets = kafka_topics_get(&target->topics, target->settings.offsets_topic.data, KAFKA_OFFSETS_TOPIC);
    if (!target->offsets)
        return FAIL_NO_MEMORY(error);
    TRY(kafka_topics_prepare(&target->topics, error));
    return kafka_claim_write(&target->settings, target->run_id, error);
}

static rowtap_status check_format(const kafka_target *target, rowtap_error **error)
{
    if (!target->stored.offset || target->stored.is_debezium == target->settings.is_debezium)
        return ROWTAP_OK;
    const char *format = target->stored.is_debezium ? "debezium" : "json";
    return FAIL(error, ROWTAP_BAD_USAGE,
                "the topics of %s are in the format %s\nGive --format %s, or choose another topics.prefix.",
                target->settings.prefix.data, format, format);
}

/* The capture would refuse another source's offset, but only after this has fenced that source's writer. Any other
 * trouble with the source is for the capture to report. */
static rowtap_status check_source(const kafka_target *target, rowtap_error **error)
{
    const rowtap_config *config = target->settings.config;
    if (!target->stored.offset || text_equal(rowtap_config_get(config, "on_history_lost"), "copy-again"))
        return ROWTAP_OK;
    rowtap_source *source = NULL;
    rowtap_error *fault = NULL;
    rowtap_status status = rowtap_source_open(config, &source, NULL);
    if (status == ROWTAP_OK)
        status = rowtap_source_measure_lag(source, target->stored.offset, &(rowtap_point){0}, &(uint64_t){0}, &fault);
    rowtap_source_close(source);
    if (status == ROWTAP_BAD_OFFSET && fault)
        rowtap_error_set(error, status, "%s\nGive each source a topics.prefix of its own. This one is %s.",
                         fault->message, target->settings.prefix.data);
    rowtap_error_free(fault);
    return status == ROWTAP_BAD_OFFSET ? status : ROWTAP_OK;
}

/* Without the offset's topic this is a first start, which makes nothing until the source has proved usable. */
static rowtap_status take_over(kafka_target *target, const rd_kafka_metadata_t *metadata, rowtap_target_access access,
                               rowtap_error **error)
{
    const kafka_settings *settings = &target->settings;
    TRY(kafka_topics_check(&target->producer, metadata, error));
    if (kafka_find_topic(metadata, settings->offsets_topic.data)) {
        /* A run with the wrong format or source must not fence the right one. */
        TRY(access == ROWTAP_TARGET_RECONNECT ? kafka_claim_check(settings, target->run_id, error)
                                              : kafka_stored_read(settings, 0, &target->stored, error));
        TRY(check_format(target, error));
        TRY(check_source(target, error));
        TRY(claim(target, error));
    }
    TRY(kafka_transaction_fence(&target->producer, error));
    kafka_stored_free(&target->stored);
    TRY(kafka_stored_read(settings, -1, &target->stored, error));
    if (target->offsets && target->stored.last_record == 0)
        return kafka_client_fail(&target->producer, RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART,
                                 "the broker does not show this writer's own claim yet", "read the offset", error);
    TRY(check_format(target, error));
    if (!target->stored.offset && settings->is_debezium &&
        rowtap_config_get_number(settings->config, "debezium.schemas"))
        TRY(kafka_key_schemas_gather(settings, metadata, &target->stored.key_schemas, error));
    target->records.key_schemas = buffer_bytes(&target->stored.key_schemas);
    return ROWTAP_OK;
}

/* Kafka has no lock that could be tried without fencing its holder, so this listens for the writer's heartbeat. */
static rowtap_status require_silence(kafka_target *target, rowtap_error **error)
{
    int64_t last_record = target->stored.last_record;
    for (int waited_ms = 0; last_record > 0 && waited_ms < SILENCE_MS; waited_ms += HEARTBEAT_MS / 2) {
        (void)poll(NULL, 0, HEARTBEAT_MS / 2);
        kafka_stored_free(&target->stored);
        TRY(kafka_stored_read(&target->settings, 0, &target->stored, error));
        if (target->stored.last_record > last_record)
            return FAIL(error, ROWTAP_BAD_USAGE, "another writer is using the topic %s\nStop that capture first.",
                        target->settings.offsets_topic.data);
    }
    return ROWTAP_OK;
}

static rowtap_status open_parts(kafka_target *target, rowtap_config *config, rowtap_target_access access,
                                rowtap_error **error)
{
    bool writes = rowtap_target_writes(access);
    TRY(kafka_settings_load(config, rowtap_config_get(config, "to"), &target->settings, error));
    if (writes && rowtap_config_get_number(config, "temporary"))
        return FAIL(error, ROWTAP_BAD_USAGE, "a capture into Kafka cannot be temporary\nLeave out -o temporary.");
    if (writes)
        TRY(open_encoder(target, config, error));
    TRY(kafka_client_open(&target->settings, writes ? KAFKA_TRANSACTIONAL_PRODUCER : KAFKA_PLAIN_PRODUCER,
                          &target->producer, error));
    const rd_kafka_metadata_t *metadata = NULL;
    TRY(kafka_client_metadata(&target->producer, &metadata, error));
    rowtap_status status = name_place(target, error);
    if (status == ROWTAP_OK)
        status = writes ? take_over(target, metadata, access, error)
                        : kafka_stored_read(&target->settings, READER_PATIENCE_MS, &target->stored, error);
    rd_kafka_metadata_destroy(metadata);
    return status == ROWTAP_OK && access == ROWTAP_TARGET_HOLD ? require_silence(target, error) : status;
}

static rowtap_status open_target(void *context, rowtap_config *config, rowtap_target_access access, void **out,
                                 rowtap_target_state *state, rowtap_error **error)
{
    (void)context;
    kafka_target *target = memory_new(1, sizeof *target);
    if (!target)
        return FAIL_NO_MEMORY(error);
    target->run_id = state->run_id;
    target->topics.client = &target->producer;
    target->records.topics = &target->topics;
    rowtap_status status = open_parts(target, config, access, error);
    if (status != ROWTAP_OK) {
        close_target(target);
        return status;
    }
    target->committed_ms = clock_now_ms();
    state->offset = target->stored.offset;
    state->place = target->place.data;
    *out = target;
    return ROWTAP_OK;
}

static rowtap_status begin(kafka_target *target, rowtap_error **error)
{
    if (!target->offsets)
        TRY(claim(target, error));
    if (!target->in_transaction)
        TRY(kafka_transaction_begin(&target->producer, error));
    target->in_transaction = true;
    return ROWTAP_OK;
}

static rowtap_status end(kafka_target *target, rowtap_error **error)
{
    TRY(kafka_transaction_commit(&target->producer, error));
    target->in_transaction = false;
    target->committed_ms = clock_now_ms();
    return ROWTAP_OK;
}

static rowtap_status write_batch(void *handle, const rowtap_batch *batch, rowtap_error **error)
{
    kafka_target *target = handle;
    TRY(kafka_records_prepare(&target->records, batch, error));
    TRY(begin(target, error));
    return kafka_records_send(&target->records, batch, error);
}

static rowtap_status commit(void *handle, const rowtap_offset *offset, rowtap_error **error)
{
    kafka_target *target = handle;
    TRY(begin(target, error));
    TRY(kafka_stored_write(&target->stored, &target->topics, target->offsets, offset, error));
    return end(target, error);
}

/* A commit is the one request that also fails for a writer that is fenced. */
static rowtap_status ping(void *handle, rowtap_error **error)
{
    kafka_target *target = handle;
    if (target->in_transaction || !target->offsets)
        return ROWTAP_OK;
    kafka_record heartbeat = {.key = bytes_of_text("heartbeat"), .value = bytes_of_text("")};
    TRY(begin(target, error));
    TRY(kafka_topics_send(&target->topics, target->offsets, 0, &heartbeat, NULL, error));
    return end(target, error);
}

static rowtap_status idle(void *handle, rowtap_error **error)
{
    kafka_target *target = handle;
    return clock_now_ms() - target->committed_ms < HEARTBEAT_MS ? ROWTAP_OK : ping(target, error);
}

/* A broker aborts a transaction that stays open too long, so a long one of the source's is split. */
const rowtap_target *rowtap_kafka_target(void)
{
    static const rowtap_target table = {.size = sizeof table,
                                        .name = "kafka",
                                        .commit_ms = COMMIT_MS,
                                        .splits_transactions = true,
                                        .open = open_target,
                                        .write = write_batch,
                                        .commit = commit,
                                        .close = close_target,
                                        .idle = idle,
                                        .ping = ping};
    return &table;
}
