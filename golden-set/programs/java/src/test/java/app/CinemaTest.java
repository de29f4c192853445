package app;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.DatagramSocket;
import java.time.LocalTime;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class CinemaTest {
  @Test
  void marqueeShowsTheLatestFilm() throws InterruptedException {
    Cinema cinema = new Cinema();
    cinema.announce("Matinee");
    cinema.announce("Late Show");
    Thread.sleep(150);
    assertEquals("Late Show", cinema.marquee(), "not updated in 150 ms, " + cinema.repaints() + " repaints");
  }

  @Test
  void receivesSubtitles() throws IOException {
    try (DatagramSocket feed = Cinema.subtitles(17620)) {
      assertTrue(feed.isBound());
    }
  }

  @Test
  void projectorSwitchesOn() {
    assertTrue(Cinema.switchOn().isAlive());
  }

  @Test
  void reelStartsPromptly() throws InterruptedException {
    assertTrue(Cinema.play().await(300, TimeUnit.MILLISECONDS), () -> "timed out, " + Cinema.REELS.size() + " queued");
  }

  @Test
  void lightsGoDown() {
    assertEquals("dark", Cinema.dimLights(LocalTime.now()));
  }

  @Test
  void curtainOpens() {
    long start = System.nanoTime();
    int status = Cinema.openCurtain();
    assertEquals(0, status, "gave up after " + (System.nanoTime() - start) / 1_000_000 + " ms");
  }
}
