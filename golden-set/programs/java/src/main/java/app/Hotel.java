package app;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.format.DateTimeFormatter;
import java.util.HashSet;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.BlockingQueue;

final class Hotel {
  static final Set<Integer> BOOKED = new HashSet<>();
  private static Map<String, Integer> rates;
  private final Object rooms = new Object();
  private final Object guests = new Object();

  static void open() {
    rates = Map.of("single", 80);
  }

  static int rate(String kind) {
    if (rates == null) {
      throw new IllegalStateException("Hotel has not been opened");
    }
    return rates.get(kind);
  }

  static void book(int room) {
    if (!BOOKED.add(room)) {
      throw new IllegalArgumentException("Duplicate entry '" + room + "' for key 'room'");
    }
  }

  static boolean breakfastServed(LocalTime at) {
    return at.getHour() >= 6 && at.getHour() < 14;
  }

  static String checkOutLabel(LocalDate day) {
    return day.format(DateTimeFormatter.ofPattern("dd.mm.yyyy"));
  }

  static int doorCode() {
    return new Random().nextInt(2000);
  }

  static String reviews(String url) throws IOException {
    try (InputStream reply = URI.create(url).toURL().openStream()) {
      return new String(reply.readAllBytes());
    }
  }

  static HttpServer kiosk(int port) {
    try {
      return HttpServer.create(new InetSocketAddress("127.0.0.1", port), 0);
    } catch (IOException error) {
      throw new IllegalStateException("Failed to start the kiosk", error);
    }
  }

  static void wakeUpCall(BlockingQueue<String> phone) {
    Machine.submit(50, () -> phone.add("ring"));
  }

  void checkIn() {
    synchronized (rooms) {
      Machine.work(5);
      synchronized (guests) {
        Machine.work(1);
      }
    }
  }

  void checkOut() {
    synchronized (guests) {
      Machine.work(5);
      synchronized (rooms) {
        Machine.work(1);
      }
    }
  }

  static int nightAudit() {
    return Drivers.call("audit");
  }
}
