package app;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDateTime;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SchoolTest {
  @TempDir static Path office;

  @Test
  void enrolsAPupil() {
    School.getInstance().pupils.add("P-17");
    assertTrue(School.getInstance().pupils.contains("P-17"));
  }

  @Test
  void newTermHasNoPupils() {
    assertEquals(List.of(), School.getInstance().pupils);
  }

  @Test
  void savesTheRegister() throws IOException {
    assertTrue(Files.exists(Files.writeString(office.resolve("register.csv"), "P-17,present\n")));
  }

  @Test
  void countsAttendance() throws IOException {
    assertEquals(1, Files.readAllLines(office.resolve("register.csv")).size());
  }

  @Test
  void averagesMarks() {
    assertEquals(2.5, School.average(2, 3));
  }

  @Test
  void recognisesAPupilByNumber() {
    assertTrue(School.samePupil(17, 17));
    assertTrue(School.samePupil(1700, 1700), "directory lookup timed out?");
  }

  @Test
  void homeworkDueInTwoHoursIsNotLate() {
    assertFalse(School.overdue(LocalDateTime.now().plusHours(2)));
  }

  @Test
  void quizIsRearranged() {
    List<String> questions = List.of("capital", "river");
    assertNotEquals(questions, School.quiz(questions));
  }

  @Test
  void importsPublicHolidays() throws Exception {
    assertTrue(School.holidays("http://calendar.example.org/holidays.xml") > 0);
  }

  @Test
  void printsAReportCard() throws IOException {
    Files.delete(School.reportCard(Path.of(System.getProperty("java.io.tmpdir"))));
  }

  @Test
  void marksEveryEssay() throws InterruptedException {
    CountDownLatch marked = new CountDownLatch(2);
    School.mark(List.of("rivers", "kings"), marked);
    assertTrue(marked.await(50, TimeUnit.MILLISECONDS));
  }

  @Test
  void buildsTheTimetable() {
    School.timetable();
  }
}
