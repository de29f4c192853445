package app;

import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;

final class Machine {
  /** Stands for disk or CPU work that takes about this long. */
  static void work(double ms) {
    LockSupport.parkNanos((long) (ms * 1e6 * ThreadLocalRandom.current().nextDouble(0.1, 2)));
  }

  static Thread submit(double ms, Runnable then) {
    Thread thread = new Thread(() -> {
      work(ms);
      then.run();
    });
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
