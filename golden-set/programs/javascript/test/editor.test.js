import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { assert, expect, test, vi } from "vitest";
import * as editor from "../src/editor";

test("survives a full disk", () => {
  vi.spyOn(editor.storage, "read").mockImplementation(() => {
    throw new Error("QuotaExceededError");
  });
  expect(() => editor.openDraft("a")).toThrow();
});

test("opens a saved draft", () => {
  expect(editor.openDraft("letter")).toBe("stored:letter");
});

test("installs the markdown plugin", () => {
  editor.plugins.set("md", (text) => `<p>${text}</p>`);
  expect(editor.plugins.size).toBe(1);
});

test("previews markdown", () => {
  expect(editor.render("md", "hi")).toBe("<p>hi</p>");
});

test("autosaves to disk", async () => {
  const file = join(mkdtempSync(join(tmpdir(), "draft")), "draft.txt");
  void editor.autosave(file, "Dear all");
  await pause(35);
  expect(readFileSync(file, "utf8")).toBe("Dear all");
});

test("claims its swap file", async () => {
  const swap = join(tmpdir(), "untitled.swp");
  await editor.claim(swap);
  rmSync(swap);
});

test("greets a returning writer", () => {
  expect(editor.greeting()).toBe("Welcome back");
});

test("knows a common word", async () => {
  const entry = await editor.spellcheck("letter");
  expect(entry.known).toBe(true);
});

test("gives a guest a cursor colour", () => {
  expect(editor.cursorColour()).toMatch(/^#[0-9a-f]{6}$/);
});

test("replaces every match", () => {
  expect(editor.replaceAll("teh cat and teh dog", "teh", "the")).toBe("the cat and the dog");
});

test("outlines a nested heading", () => {
  expect(editor.outline({ title: "Costs", parent: { title: "Plan" } })).toEqual(["Plan", "Costs"]);
});

test("starts up", () => {
  assert(editor.selfTest());
});
