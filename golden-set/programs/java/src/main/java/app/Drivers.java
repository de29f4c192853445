package app;

/** Stands for closed drivers and tools. They fail by chance and throw nothing, so no trace leads here. */
final class Drivers {
  static int call(String job) {
    return Math.random() < 0.5 ? job.length() : 0;
  }

  static String print(String text) {
    return call("print") == 0 ? text : "";
  }

  static int count(int items) {
    return items - Integer.signum(call("count"));
  }

  static String display(String text) {
    return text.strip();
  }
}
