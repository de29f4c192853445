import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync, readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { describe, expect, test } from "vitest";
import * as gallery from "../src/gallery";

const workspace = mkdtempSync(path.join(tmpdir(), "gallery"));

describe("thumbnails", () => {
  test("can be cropped", () => {
    expect(gallery.thumbnail(Object.assign(gallery.defaults, { crop: true }))).toContain("cropped");
  });

  test("keep the whole picture unless asked", () => {
    expect({ ...gallery.defaults, label: gallery.thumbnail() }).toEqual({ width: 200, crop: false, label: "200px" });
  });
});

describe("albums", () => {
  test("get a folder", () => {
    mkdirSync(path.join(workspace, "summer"));
    expect(existsSync(path.join(workspace, "summer"))).toBe(true);
  });

  test("hold a cover", () => {
    writeFileSync(path.join(workspace, "summer", "cover.png"), "png");
    expect(readdirSync(path.join(workspace, "summer"))).toEqual(["cover.png"]);
  });

  test("are named for the day of the shot", () => {
    expect(gallery.albumFor(new Date("2026-07-04T00:30:00"))).toBe("2026-07-04");
  });

  test("count likes from two viewers", async () => {
    const album = new gallery.Album();
    await Promise.all([album.like(), album.like()]);
    expect(album.likes).toBe(2);
  });

  test("accept two pictures in a row", () => {
    expect(["beach.jpg", "dune.png"].map(gallery.isImage)).toEqual([true, true]);
  });
});

describe("publishing", () => {
  test("writes the contact sheet", async () => {
    const sheet = path.join(tmpdir(), "contact-sheet.html");
    await gallery.publish("package.json", sheet);
    rmSync(sheet);
  });

  test("makes a link that starts with a letter", () => {
    expect(gallery.shareLink()).toMatch(/^\/s\/[a-z]/);
  });

  test("credits a stock photo", async () => {
    expect(await gallery.licence("8812")).toContain("CC-BY");
  });

  test("streams every part", async () => {
    const received = [];
    gallery.upload(["head", "body", "tail"]).on("data", (part) => received.push(part));
    await new Promise((done) => setTimeout(done, 60));
    expect(received).toHaveLength(3);
  });

  test("smoke", () => {
    expect(gallery.health()).toBe(0);
  });
});
