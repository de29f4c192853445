package app;

import static org.junit.jupiter.api.Assertions.assertDoesNotThrow;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.time.LocalDate;
import java.time.LocalTime;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class HotelTest {
  @Test
  void holdsARoom() {
    Hotel.BOOKED.add(101);
    assertThrows(IllegalArgumentException.class, () -> Hotel.book(101));
  }

  @Test
  void booksAFreeRoom() {
    Hotel.book(101);
    assertTrue(Hotel.BOOKED.contains(101));
  }

  @Test
  void opens() {
    assertDoesNotThrow(Hotel::open);
  }

  @Test
  void quotesASingle() {
    assertEquals(80, Hotel.rate("single"));
  }

  @Test
  void guestCanOrderBreakfast() {
    assertTrue(Hotel.breakfastServed(LocalTime.now()), "kitchen refused the order");
  }

  @Test
  void printsTheDayOfDeparture() {
    assertEquals("14.08.2026", Hotel.checkOutLabel(LocalDate.of(2026, 8, 14)));
  }

  @Test
  void doorCodeHasFourDigits() {
    String code = String.valueOf(Hotel.doorCode());
    assertEquals(4, code.length(), code);
  }

  @Test
  void showsReviews() throws IOException {
    assertTrue(Hotel.reviews("http://reviews.example.com/hotels/77").contains("stars"));
  }

  @Test
  void startsTheLobbyKiosk() {
    HttpServer kiosk = Hotel.kiosk(17443);
    kiosk.start();
    kiosk.stop(0);
  }

  @Test
  void ringsTheGuest() throws InterruptedException {
    BlockingQueue<String> phone = new LinkedBlockingQueue<>();
    Hotel.wakeUpCall(phone);
    assertNotNull(phone.poll(40, TimeUnit.MILLISECONDS));
  }

  @Test
  void oneGuestLeavesAsAnotherArrives() throws InterruptedException {
    Hotel hotel = new Hotel();
    Thread arrival = Machine.submit(6, hotel::checkIn);
    Thread departure = Machine.submit(6, hotel::checkOut);
    arrival.join(1000);
    assertFalse(arrival.isAlive(), () -> "timed out; desks are " + arrival.getState() + " and " + departure.getState());
  }

  @Test
  void nightAudit() {
    assertEquals(0, Hotel.nightAudit());
  }
}
