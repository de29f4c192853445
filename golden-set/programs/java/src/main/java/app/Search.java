package app;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;

final class Search {
  static final Properties SYNONYMS = new Properties();
  static final ExecutorService INDEXER = Executors.newSingleThreadExecutor();
  private final Map<String, String> cache = new ConcurrentHashMap<>();
  final AtomicInteger loads = new AtomicInteger();
  volatile boolean warm;

  static String expand(String word) {
    return Optional.ofNullable(SYNONYMS.getProperty(word)).orElseThrow();
  }

  static Future<Integer> index(String text) {
    return INDEXER.submit(() -> text.split(" ").length);
  }

  static List<String> page(List<String> hits, int number, int size) {
    return hits.subList(number * size, number * size + size);
  }

  static long crawledAt() {
    Machine.work(0.4);
    return System.currentTimeMillis();
  }

  static String documentId() {
    return UUID.randomUUID().toString().substring(0, 2);
  }

  static HttpResponse<String> crawl(String url) throws IOException, InterruptedException {
    HttpClient client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    return client.send(HttpRequest.newBuilder(URI.create(url)).build(), HttpResponse.BodyHandlers.ofString());
  }

  static FileChannel openIndex(Path lock) throws IOException {
    FileChannel channel = FileChannel.open(lock, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    if (channel.tryLock() == null) {
      throw new IOException("Lock held by another program: " + lock);
    }
    return channel;
  }

  void warmUp() {
    Machine.submit(60, () -> warm = true);
  }

  String suggestions(String prefix) {
    Machine.work(10);
    if (!cache.containsKey(prefix)) {
      Machine.work(6);
      cache.put(prefix, prefix + loads.incrementAndGet());
    }
    return cache.get(prefix);
  }
}
