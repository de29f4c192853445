import { setTimeout as sleep } from "node:timers/promises";
import { expect, it } from "vitest";
import { allowance, ask, invite, questions, readSheet, sheets, Tally, Translation, Uploader } from "../src/survey";

it("uploads an answer given later", async () => {
  const uploader = new Uploader();
  uploader.record("yes");
  const first = uploader.flush();
  await sleep(20);
  uploader.record("no");
  await first;
  void uploader.flush();
  await expect.poll(() => uploader.received, { timeout: 300 }).toEqual(["yes", "no"]);
});

it("counts two votes cast at once", async () => {
  const tally = new Tally();
  tally.cast();
  tally.cast();
  await expect.poll(() => tally.votes, { interval: 35 }).toBeGreaterThan(0);
  expect(tally.votes, "one vote replaced the other").toBe(2);
});

it("invites a colleague", () => {
  allowance.left = 1;
  expect(invite(["desk@example.com"])).toHaveLength(1);
});

it("invites a panel", () => {
  expect(invite(["a@example.com", "b@example.com", "c@example.com"])).toHaveLength(3);
});

it("opens the exit poll", () => {
  questions.set("exit", ["Did you vote?"]);
  expect(questions.has("exit")).toBe(true);
});

it("numbers a follow-up question", () => {
  expect(ask("exit", "For whom?"), "the form was not reset").toBe(2);
});

it("translates the form", async () => {
  const translation = new Translation();
  translation.start("How old are you?");
  await expect.poll(() => translation.state, { timeout: 1200 }).toBe("done");
});

it("takes a blank sheet", () => {
  readSheet([]);
  expect(sheets.read).toBeGreaterThan(0);
});

it("finds the marks on a sheet", () => {
  expect(readSheet(["a", "c"]), `${sheets.read} sheets read so far`).toBe(2);
});
