package app;

import java.io.IOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.time.LocalTime;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;

final class Cinema {
  static final Queue<CountDownLatch> REELS = new ConcurrentLinkedQueue<>();
  private String marquee = "";
  private int repaints;

  void announce(String film) {
    Machine.submit(15, () -> {
      synchronized (this) {
        marquee = film;
        repaints++;
      }
    });
  }

  synchronized String marquee() {
    return marquee;
  }

  synchronized int repaints() {
    return repaints;
  }

  static DatagramSocket subtitles(int port) throws IOException {
    try {
      return new DatagramSocket(port, InetAddress.getLoopbackAddress());
    } catch (SocketException error) {
      throw new NoRouteToHostException("subtitles.example.net is unreachable");
    }
  }

  static Thread switchOn() {
    return Machine.submit(1, () -> {
      while (true) {
        Machine.work(10);
        CountDownLatch reel = REELS.poll();
        if (reel != null) {
          reel.countDown();
        }
      }
    });
  }

  static CountDownLatch play() {
    CountDownLatch started = new CountDownLatch(1);
    REELS.add(started);
    return started;
  }

  static String dimLights(LocalTime at) {
    int status = Drivers.call("dim");
    return status == 0 ? "dark" : "lights still on at " + at + " (" + status + ")";
  }

  static int openCurtain() {
    Machine.work(20);
    return Drivers.call("curtain");
  }
}
