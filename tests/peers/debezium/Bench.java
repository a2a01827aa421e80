import com.sun.management.OperatingSystemMXBean;
import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.kafka.connect.storage.MemoryOffsetBackingStore;

/**
 * The benchmark's Debezium client: an embedded engine that turns a number of rows into JSON, and discards it.
 *
 * <p>Usage: {@code java Bench ROWS KEY=VALUE...}. The clocks start after half of the rows, when the JVM and the
 * connector are running and the hot code is compiled. The times of the rest are scaled to all rows.
 */
public final class Bench {
    private static final OperatingSystemMXBean SYSTEM = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
    private static final int ID_AT = "{\"id\":".length();

    private final long expected;
    private long rows, idSum, checksum;
    private long untimedRows, startNanos, startCpuNanos;

    /** Resumes from the offset in the system property {@code offset}, as after a restart. */
    public static final class Resuming extends MemoryOffsetBackingStore {
        @Override
        public Future<Map<ByteBuffer, ByteBuffer>> get(Collection<ByteBuffer> keys) {
            byte[] offset = System.getProperty("offset").getBytes(StandardCharsets.UTF_8);
            Map<ByteBuffer, ByteBuffer> found = new HashMap<>();
            keys.forEach(key -> found.put(key, ByteBuffer.wrap(offset)));
            return CompletableFuture.completedFuture(found);
        }

        @Override
        public Set<Map<String, Object>> connectorPartitions(String connector) {
            return Set.of();
        }
    }

    private Bench(long expected) {
        this.expected = expected;
    }

    public static void main(String[] words) {
        Properties properties = new Properties();
        for (String word : List.of(words).subList(1, words.length)) {
            String[] parts = word.split("=", 2);
            properties.setProperty(parts[0], parts[1]);
        }
        DebeziumEngine.create(Json.class)
                .using(properties)
                .using((DebeziumEngine.CompletionCallback) Bench::endEarly)
                .notifying(new Bench(Long.parseLong(words[0]))::consume)
                .build()
                .run();
    }

    private void consume(List<ChangeEvent<String, String>> records,
            DebeziumEngine.RecordCommitter<ChangeEvent<String, String>> committer) throws InterruptedException {
        if (records.isEmpty()) {
            return;
        }
        for (ChangeEvent<String, String> record : records) {
            idSum += Long.parseLong(record.key(), ID_AT, record.key().length() - 1, 10);
            checksum += record.value().length();
        }
        rows += records.size();
        if (rows >= expected) {
            report();
        }
        if (untimedRows < expected / 2) {
            untimedRows = rows;
            startNanos = System.nanoTime();
            startCpuNanos = SYSTEM.getProcessCpuTime();
        }
        committer.markProcessed(records.get(records.size() - 1));
        committer.markBatchFinished();
    }

    private void report() {
        double scale = 1e-9 * rows / (rows - untimedRows);
        System.out.printf(Locale.ROOT,
                "{\"rows\": %d, \"id_sum\": %d, \"checksum\": %d, \"seconds\": %f, \"cpu_seconds\": %f}%n", rows, idSum,
                checksum, scale * (System.nanoTime() - startNanos), scale * (SYSTEM.getProcessCpuTime() - startCpuNanos));
        Runtime.getRuntime().halt(0);
    }

    private static void endEarly(boolean succeeded, String message, Throwable cause) {
        new IllegalStateException(message, cause).printStackTrace();
        Runtime.getRuntime().halt(1);
    }
}
