package app;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class MuseumTest {
  private static final Museum EAST_WING = new Museum();

  @Test
  void audioGuidePlays() throws InterruptedException {
    Museum museum = new Museum();
    CountDownLatch playing = new CountDownLatch(1);
    museum.loadGuide();
    museum.whenLoaded(playing::countDown);
    assertTrue(playing.await(250, TimeUnit.MILLISECONDS), "guide still loading after 250 ms");
  }

  @Test
  void threeTurnstilesCountThreeVisitors() throws InterruptedException {
    Museum museum = new Museum();
    ExecutorService turnstiles = Executors.newFixedThreadPool(3);
    for (int turnstile = 0; turnstile < 3; turnstile++) {
      turnstiles.execute(() -> museum.admit());
    }
    turnstiles.shutdown();
    turnstiles.awaitTermination(25, TimeUnit.MILLISECONDS);
    assertEquals(3, museum.visitors(), "lost update");
  }

  @Test
  void correctsALabel() {
    int revision = EAST_WING.revision();
    assertEquals(revision + 1, EAST_WING.relabel(revision));
  }

  @Test
  void firstEditMakesRevisionTwo() {
    assertEquals(2, EAST_WING.relabel(1));
  }

  @Test
  void lendsAnInsuredPainting() {
    Museum museum = new Museum();
    museum.renewInsurance();
    assertEquals("Harbour is on loan", museum.lend("Harbour"));
  }

  @Test
  void everyTicketHasALocker() {
    assertFalse(Museum.locker(UUID.randomUUID()).isEmpty());
  }

  @Test
  void badgeIsPrinted() {
    UUID ticket = UUID.randomUUID();
    assertTrue(Museum.badge(ticket).startsWith("visitor"), "no badge for ticket " + ticket);
  }
}
