import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { expect, it } from "vitest";
import { backoff, compress, drain, enqueue, events, lock, notify, parseRetries, queues, schedule, Slots } from "../src/jobs";

it("tells a listener about a finished job", () => {
  let seen;
  events.on("done", (name) => (seen = name));
  events.emit("done", "mail");
  expect(seen).toBe("mail");
});

it("reports when nobody listens", () => {
  expect(events.emit("done", "report")).toBe(false);
});

it("declares the mail queue", () => {
  queues.mail = [];
  expect(Object.keys(queues)).toEqual(["mail"]);
});

it("enqueues a welcome mail", () => {
  expect(enqueue("mail", "welcome")).toBeGreaterThan(0);
});

it("records when a job was made", () => {
  const createdAt = new Date();
  expect(schedule("sweep")).toEqual({ name: "sweep", createdAt });
});

it("waits at least 200 ms before the second try", () => {
  expect(backoff(1)).toBeGreaterThanOrEqual(200);
});

it("posts to the team channel", async () => {
  expect(await notify("nightly finished")).toBe(200);
});

it("takes the scheduler's lock", async () => {
  const path = `${tmpdir()}/scheduler.lock`;
  await lock(path);
  await rm(path, { recursive: true });
});

it("compresses the logs", { timeout: 130 }, async () => {
  expect(await compress(["a.log", "b.log"])).toBe(2);
});

it("goes on after a job throws", async () => {
  const slots = new Slots(1);
  await expect(slots.run(() => Promise.reject(new Error("bad job")))).rejects.toThrow("bad job");
  expect(await slots.run(async () => "next")).toBe("next");
});

it("lets retries be turned off", () => {
  expect(parseRetries("0")).toBe(0);
});

it("shuts down", drain);
