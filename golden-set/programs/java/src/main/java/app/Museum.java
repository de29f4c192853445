package app;

import java.time.Instant;
import java.util.ConcurrentModificationException;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

final class Museum {
  private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
  private final AtomicInteger visitors = new AtomicInteger();
  private volatile boolean loaded;
  private volatile Instant insuredUntil = Instant.EPOCH;
  private int revision = 1;

  void loadGuide() {
    Machine.submit(20, () -> {
      loaded = true;
      listeners.forEach(Runnable::run);
    });
  }

  void whenLoaded(Runnable play) {
    if (loaded) {
      play.run();
      return;
    }
    Machine.work(20);
    listeners.add(play);
  }

  void admit() {
    int seen;
    do {
      seen = visitors.get();
      Machine.work(8);
    } while (!visitors.compareAndSet(seen, seen + 1));
  }

  int visitors() {
    return visitors.get();
  }

  synchronized int relabel(int basedOn) {
    if (basedOn != revision) {
      throw new ConcurrentModificationException("another thread is writing revision " + revision);
    }
    return ++revision;
  }

  synchronized int revision() {
    return revision;
  }

  Thread renewInsurance() {
    return Machine.submit(15, () -> insuredUntil = Instant.MAX);
  }

  String lend(String work) {
    Machine.work(15);
    Instant until = insuredUntil;
    if (until.isBefore(Instant.now())) {
      throw new IllegalStateException("cover has expired: it is now " + Instant.now() + ", check the system clock");
    }
    return Drivers.display(work + " is on loan");
  }

  static String locker(UUID ticket) {
    List<String> rows = List.of("A", "B", "C", "D", "E", "F", "G", "H");
    return rows.get(ticket.hashCode() % rows.size());
  }

  static String badge(UUID ticket) {
    return Drivers.print("visitor " + ticket);
  }
}
