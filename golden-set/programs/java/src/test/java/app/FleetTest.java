package app;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.DatagramSocket;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class FleetTest {
  private Fleet.Van bought;

  @Test
  void dispatchesFromTheHarbour() {
    Fleet.DEPOT.set("harbour");
    assertEquals("V1 from harbour", Fleet.dispatch("V1"));
  }

  @Test
  void dispatchesFromTheMainDepot() {
    assertEquals("V2 from central", Fleet.dispatch("V2"));
  }

  @Test
  void buysAVan() {
    bought = new Fleet.Van("NEW-1");
    assertEquals("NEW-1", bought.plate());
  }

  @Test
  void dispatchesTheNewVan() {
    assertTrue(Fleet.dispatch(bought.plate()).startsWith("NEW-1"));
  }

  @Test
  void retiresOldVans() {
    Fleet fleet = new Fleet();
    List.of("OLD-1", "OLD-2", "NEW-1", "NEW-2").forEach(plate -> fleet.vans.add(new Fleet.Van(plate)));
    fleet.retire("OLD");
    assertEquals(2, fleet.vans.size());
  }

  @Test
  void writesTheLogbook() {
    assertEquals("2024-02-29 12:00", Fleet.logLine(1709208000000L));
  }

  @Test
  void plansARoute() throws Exception {
    assertEquals(2, Fleet.plan(List.of("mill", "dock")).get(70, TimeUnit.MILLISECONDS));
  }

  @Test
  void readsTheTrafficReport() throws IOException {
    assertFalse(Fleet.traffic("A7").isBlank());
  }

  @Test
  void listensForTelemetry() throws IOException {
    try (DatagramSocket socket = Fleet.telemetry(17514)) {
      assertEquals(17514, socket.getLocalPort());
    }
  }

  @Test
  void rotaStartsWithTheFirstDriver() {
    Set<Fleet.Driver> rota = new HashSet<>();
    for (String name : List.of("early", "late")) {
      rota.add(new Fleet.Driver(name));
    }
    assertEquals("early", rota.iterator().next().name);
  }

  @Test
  void loadsEveryParcel() {
    ExecutorService pool = Executors.newFixedThreadPool(Fleet.loaders());
    try {
      assertEquals(12, assertTimeoutPreemptively(Duration.ofSeconds(1), () -> Fleet.loadAll(pool)));
    } finally {
      pool.shutdownNow();
    }
  }

  @Test
  void passesInspection() {
    assertTrue(Fleet.inspect());
  }
}
