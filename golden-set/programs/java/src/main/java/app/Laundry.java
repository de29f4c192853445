package app;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Instant;
import java.time.LocalDate;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

final class Laundry {
  static final Map<UUID, LocalDate> PROMISED = new ConcurrentHashMap<>();
  private final AtomicInteger running = new AtomicInteger();
  private final AtomicInteger dried = new AtomicInteger();
  private final Set<String> rail = ConcurrentHashMap.newKeySet();
  private final Set<Integer> loaded = ConcurrentHashMap.newKeySet();

  void dry() {
    Machine.submit(15, () -> {
      running.incrementAndGet();
      Machine.work(10);
      dried.incrementAndGet();
      running.decrementAndGet();
    });
  }

  int awaitAllDry() {
    while (running.get() > 0) {
      Machine.work(1);
    }
    return dried.get();
  }

  CompletableFuture<String> iron(String garment) {
    return CompletableFuture.supplyAsync(() -> Drivers.display(garment));
  }

  void hang(String garment) {
    Machine.work(10);
    rail.add(garment);
  }

  int onTheRail() {
    Machine.work(15);
    return rail.size();
  }

  void load(int washer) throws IOException {
    if (!loaded.add(washer)) {
      throw new IOException("/dev/washer" + washer + ": Device or resource busy");
    }
  }

  static LocalDate promise(UUID ticket, Instant dropped) {
    return PROMISED.computeIfAbsent(ticket, key -> new java.sql.Date(dropped.toEpochMilli()).toLocalDate().plusDays(2));
  }

  static CompletableFuture<String> careAdvice(String fabric) {
    return CompletableFuture.supplyAsync(() -> {
      Machine.work(20);
      try (InputStream reply = URI.create("http://care.example.org/" + fabric).toURL().openStream()) {
        return new String(reply.readAllBytes());
      } catch (IOException error) {
        throw new UncheckedIOException(error);
      }
    });
  }

  static CompletableFuture<Integer> countTowels(int towels) {
    return CompletableFuture.supplyAsync(() -> Drivers.count(towels));
  }
}
