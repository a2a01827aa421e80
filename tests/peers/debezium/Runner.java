import io.debezium.engine.ChangeEvent;
import io.debezium.engine.DebeziumEngine;
import io.debezium.engine.format.Json;
import java.io.IOException;
import java.io.OutputStream;
import java.io.Reader;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Properties;

/**
 * Runs one Debezium embedded engine for each properties file, until standard input closes.
 *
 * <p>Usage: {@code java -cp 'JARS/*' Runner.java FILE...}. Each record becomes one line of FILE.out, a JSON object with
 * its topic, key and value.
 */
public final class Runner {
    public static void main(String[] files) throws IOException {
        for (String file : files) {
            new Thread(newEngine(file)).start();
        }
        System.in.transferTo(OutputStream.nullOutputStream());
        Runtime.getRuntime().halt(0);
    }

    private static Runnable newEngine(String file) throws IOException {
        Properties properties = new Properties();
        try (Reader in = Files.newBufferedReader(Path.of(file))) {
            properties.load(in);
        }
        Writer out = Files.newBufferedWriter(Path.of(file + ".out"));
        return DebeziumEngine.create(Json.class)
                .using(properties)
                .using((DebeziumEngine.CompletionCallback) Runner::fail)
                .notifying((records, committer) -> write(records, committer, out))
                .build();
    }

    private static void write(List<ChangeEvent<String, String>> records,
            DebeziumEngine.RecordCommitter<ChangeEvent<String, String>> committer, Writer out)
            throws InterruptedException {
        try {
            for (ChangeEvent<String, String> record : records) {
                out.write("{\"topic\":\"" + record.destination() + "\",\"key\":" + record.key() + ",\"value\":"
                        + record.value() + "}\n");
                committer.markProcessed(record);
            }
            out.flush();
        } catch (IOException cause) {
            throw new UncheckedIOException(cause);
        }
        committer.markBatchFinished();
    }

    private static void fail(boolean succeeded, String message, Throwable cause) {
        Objects.requireNonNullElse(cause, new IllegalStateException(message)).printStackTrace();
        Runtime.getRuntime().halt(1);
    }
}
