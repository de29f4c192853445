package app;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.math.BigDecimal;
import java.net.ServerSocket;
import java.time.LocalDate;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;

class BillingTest {
  private final Billing billing = new Billing();

  @Test
  void usesACommaInGermany() {
    Locale.setDefault(Locale.GERMANY);
    assertEquals("9,50", Billing.format(9.5));
  }

  @Test
  void formatsTwoDecimals() {
    assertEquals("1234.50", Billing.format(1234.5));
  }

  @Test
  void createsAPlan() {
    Billing.PLANS.put("team", BigDecimal.TEN);
    assertTrue(Billing.PLANS.containsKey("team"));
  }

  @Test
  void pricesAYear() {
    assertEquals(new BigDecimal("120"), Billing.yearly("team"));
  }

  @Test
  void splitsIntoThreeInstalments() {
    assertEquals(new BigDecimal("33.33"), Billing.instalment(new BigDecimal("100.00"), 3));
  }

  @Test
  void invoiceIsDatedToday() {
    assertEquals(LocalDate.now(), Billing.invoiceDate());
  }

  @Test
  void listsPaymentMethods() {
    assertEquals("card,debit", Billing.methods());
  }

  @Test
  void looksUpTheTaxRate() throws IOException {
    assertEquals("19", Billing.taxRate("DE"));
  }

  @Test
  void opensTheWebhookPort() throws IOException {
    try (ServerSocket socket = Billing.webhookPort(17080)) {
      assertTrue(socket.isBound());
    }
  }

  @Test
  void sendsTheInvoice() throws InterruptedException {
    billing.send("INV-1");
    Thread.sleep(40);
    assertEquals(List.of("INV-1"), billing.sent);
  }

  @Test
  void twoPurchasesBothCount() throws InterruptedException {
    Thread web = Machine.submit(0, () -> billing.spend(30));
    Thread phone = Machine.submit(0, () -> billing.spend(20));
    web.join();
    phone.join();
    assertEquals(50, billing.credit());
  }
}
