package app;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.time.Instant;
import java.time.LocalDate;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class LaundryTest {
  @Test
  void bothLoadsGetDry() throws InterruptedException {
    Laundry laundry = new Laundry();
    laundry.dry();
    laundry.dry();
    Thread.sleep(15);
    assertEquals(2, laundry.awaitAllDry(), "15 ms was not long enough");
  }

  @Test
  void shirtsShareTheRail() {
    Laundry laundry = new Laundry();
    for (String shirt : List.of("blue", "white")) {
      CompletableFuture<String> ironed = laundry.iron(shirt);
      ironed.thenAcceptAsync(garment -> laundry.hang(garment));
      ironed.join();
    }
    assertEquals(2, laundry.onTheRail(), "the rail is not thread-safe");
  }

  @Test
  void washesThreeLoads() throws IOException {
    Laundry laundry = new Laundry();
    for (int washer : new Random().ints(3, 0, 6).toArray()) {
      laundry.load(washer);
    }
  }

  @Test
  void suitIsReadyInTwoDays() {
    LocalDate ready = Laundry.promise(UUID.randomUUID(), Instant.parse("2026-03-02T20:30:00Z"));
    assertEquals(LocalDate.of(2026, 3, 4), ready, () -> "stale entry among " + Laundry.PROMISED.keySet());
  }

  @Test
  void advisesOnWool() throws Exception {
    assertEquals("30 degrees", Laundry.careAdvice("wool").get(1500, TimeUnit.MILLISECONDS));
  }

  @Test
  void countsTheTowels() throws Exception {
    CompletableFuture<Integer> counted = Laundry.countTowels(12);
    Thread.sleep(10);
    assertEquals(12, counted.get(), "counter had not finished");
  }
}
