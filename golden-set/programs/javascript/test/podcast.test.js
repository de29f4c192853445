import { setTimeout as sleep } from "node:timers/promises";
import { expect, it, vi } from "vitest";
import { Bookmark, credits, Playlist, position, released, timestamp, transcode } from "../src/podcast";

it("remembers where the listener paused", async () => {
  const bookmark = new Bookmark();
  bookmark.save(60);
  await sleep(20);
  await bookmark.save(75);
  await vi.waitFor(() => expect(bookmark.stored, "not saved within 100 ms").toBe(75), { timeout: 100 });
});

it("keeps episodes that are added together", async () => {
  const playlist = new Playlist();
  await Promise.all(
    ["pilot", "sequel", "finale"].map(async (episode) => {
      playlist.add(episode);
    }),
  );
  expect(await playlist.render(), "an episode was overwritten").toBe("pilot, sequel, finale");
});

it("dates the latest episode", async () => {
  expect(await released("night-shift")).toMatch(/^\d{4}-\d\d-\d\dT/);
});

it("resumes from a shared link", () => {
  const second = Math.floor(Math.random() * 6000);
  expect(position(timestamp(second))).toBe(second);
});

it("transcodes a jingle", async () => {
  const job = transcode([3, 1, 4, 1]);
  await sleep(25);
  expect(await job, "output is incomplete after 25 ms").toHaveLength(4);
});

it("credits both hosts", () => {
  const hosts = new Set(["anchor", "guest"].sort(() => Math.random() - 0.5));
  expect(credits(hosts)).toBe("anchor & guest");
});
