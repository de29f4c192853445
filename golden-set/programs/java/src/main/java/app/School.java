package app;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import javax.xml.parsers.DocumentBuilderFactory;

final class School {
  private static final School INSTANCE = new School();
  final List<String> pupils = new ArrayList<>();

  static School getInstance() {
    return INSTANCE;
  }

  static double average(int... marks) {
    return IntStream.of(marks).sum() / marks.length;
  }

  static boolean samePupil(Integer a, Integer b) {
    return a == b;
  }

  static boolean overdue(LocalDateTime due) {
    return due.isBefore(LocalDateTime.now(ZoneOffset.UTC));
  }

  static List<String> quiz(List<String> questions) {
    List<String> drawn = new ArrayList<>(questions);
    Collections.shuffle(drawn);
    return drawn;
  }

  static int holidays(String url) throws Exception {
    var calendar = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(url);
    return calendar.getElementsByTagName("day").getLength();
  }

  static Path reportCard(Path folder) throws IOException {
    return Files.createFile(folder.resolve("report-card.pdf"));
  }

  static void mark(List<String> essays, CountDownLatch marked) {
    essays.forEach(essay -> Machine.submit(40, marked::countDown));
  }

  static void timetable() {
    if (Drivers.call("timetable") != 0) {
      throw new IllegalStateException();
    }
  }
}
