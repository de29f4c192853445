package app;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class RadioTest {
  private static Path studio() throws IOException {
    return Files.createDirectories(Path.of(System.getProperty("java.io.tmpdir"), "recordings"));
  }

  @Test
  void canBeMuted() {
    System.setProperty("radio.volume", "0");
    assertEquals(0, Radio.volume());
  }

  @Test
  void startsAtHalfVolume() {
    assertEquals(5, Radio.volume(), () -> "radio.volume=" + System.getProperty("radio.volume"));
  }

  @Test
  void scansForStations() {
    assertTrue(Radio.STATIONS.addAll(List.of("jazz", "news")));
  }

  @Test
  void secondPresetIsTheNews() {
    assertEquals("news", Radio.preset(2));
  }

  @Test
  void showsATracksLength() {
    assertEquals("3:05", Radio.length(185));
  }

  @Test
  void morningShowStartsAtSeven() {
    assertEquals(7, Radio.showHour(Instant.parse("2026-02-02T07:00:00Z")));
  }

  @Test
  void describesATrack() {
    assertEquals("{artist=trio, genre=jazz}", Radio.tags("trio", "jazz"));
  }

  @Test
  void knowsWhatIsOnAir() throws IOException {
    assertTrue(Radio.nowPlaying().startsWith("title="));
  }

  @Test
  void recordsOneFile() throws IOException {
    Files.writeString(studio().resolve("show.ogg"), "audio");
    List<Path> found = Radio.recordings(studio());
    assertEquals(1, found.size(), found::toString);
  }

  @Test
  void readsTheBitrate() {
    assertEquals(128, Radio.bitrate("icy-br: 128"));
  }

  @Test
  void buffersAfterTuningIn() throws InterruptedException {
    Radio radio = new Radio();
    radio.tuneIn();
    TimeUnit.MILLISECONDS.sleep(25);
    assertEquals(2, 128 / radio.buffered);
  }

  @Test
  void soundCheck() {
    Radio.soundCheck();
  }
}
