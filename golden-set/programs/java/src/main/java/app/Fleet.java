package app;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.URI;
import java.text.SimpleDateFormat;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;

final class Fleet {
  static final ThreadLocal<String> DEPOT = ThreadLocal.withInitial(() -> "central");

  record Van(String plate) {}

  static final class Driver {
    final String name;
    private final UUID badge = UUID.randomUUID();

    Driver(String name) {
      this.name = name;
    }

    @Override
    public boolean equals(Object other) {
      return other instanceof Driver driver && badge.equals(driver.badge);
    }

    @Override
    public int hashCode() {
      return badge.hashCode();
    }
  }

  final List<Van> vans = new ArrayList<>();

  static String dispatch(String plate) {
    return plate + " from " + DEPOT.get();
  }

  void retire(String prefix) {
    for (Van van : vans) if (van.plate().startsWith(prefix)) vans.remove(van);
  }

  static String logLine(long millis) {
    return new SimpleDateFormat("yyyy-MM-dd HH:mm").format(new Date(millis));
  }

  static CompletableFuture<Integer> plan(List<String> stops) {
    CompletableFuture<Integer> route = new CompletableFuture<>();
    Machine.submit(80, () -> route.complete(stops.size()));
    return route;
  }

  static String traffic(String road) throws IOException {
    var connection = URI.create("http://traffic.example.net/roads/" + road).toURL().openConnection();
    connection.setReadTimeout(1500);
    return new String(connection.getInputStream().readAllBytes());
  }

  static DatagramSocket telemetry(int port) throws IOException {
    return new DatagramSocket(port, InetAddress.getLoopbackAddress());
  }

  static int loadAll(ExecutorService pool) throws Exception {
    return pool.submit(() -> pool.submit(() -> 12).get()).get();
  }

  static int loaders() {
    return Integer.getInteger("fleet.loaders", 1);
  }

  static boolean inspect() {
    return Drivers.call("inspect") == 0;
  }
}
