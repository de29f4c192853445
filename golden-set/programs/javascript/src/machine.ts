/** Stands for disk or CPU work that takes about this long. */
export function work(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms * (0.1 + 1.9 * Math.random())));
}
