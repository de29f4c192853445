import { expect, it } from "vitest";
import { Camera, nextFeeding, openValve, pair, startPump } from "../src/garden";

it("starts the pump", { timeout: 250 }, async () => {
  expect(await startPump()).toBe("running at 2 bar");
});

it("takes a photo each day", () => {
  const camera = new Camera();
  for (const name of ["mon.raw", "tue.raw", "wed.raw"]) {
    camera.keep(name, 24);
    camera.discard(name);
  }
});

it("waters the herbs", () => {
  expect(openValve(4)).toBe("valve 4 open");
});

it("feeds the roses every month", () => {
  const today = new Date();
  expect(nextFeeding(today).getUTCMonth()).toBe((today.getUTCMonth() + 1) % 12);
});

it("pairs with the soil probe", () => {
  expect(pair(8883), "could not use port 8883").toEqual({ port: 8883, status: 0 });
});
