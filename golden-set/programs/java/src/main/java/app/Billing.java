package app;

import java.io.IOException;
import java.io.InputStream;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;

final class Billing {
  static final Map<String, BigDecimal> PLANS = new HashMap<>();
  final List<String> sent = new CopyOnWriteArrayList<>();
  private volatile int credit = 100;

  static String format(double amount) {
    return String.format("%.2f", amount);
  }

  static BigDecimal yearly(String plan) {
    return PLANS.get(plan).multiply(BigDecimal.valueOf(12));
  }

  static BigDecimal instalment(BigDecimal total, int parts) {
    return total.divide(BigDecimal.valueOf(parts));
  }

  static LocalDate invoiceDate() {
    return LocalDate.now(ZoneOffset.UTC);
  }

  static String methods() {
    return String.join(",", Set.of("card", "debit"));
  }

  static String taxRate(String country) throws IOException {
    try (InputStream reply = URI.create("http://tax.example.com/rates/" + country).toURL().openStream()) {
      return new String(reply.readAllBytes());
    }
  }

  static ServerSocket webhookPort(int port) throws IOException {
    return new ServerSocket(port, 1, InetAddress.getLoopbackAddress());
  }

  void send(String invoice) {
    Machine.submit(50, () -> sent.add(invoice));
  }

  int spend(int amount) {
    Machine.work(10);
    int left = credit - amount;
    Machine.work(4);
    credit = left;
    return left;
  }

  int credit() {
    return credit;
  }
}
