import { beforeAll, describe, expect, it, vi } from "vitest";
import { fare, geocode, luggageFee, nights, pickSeats, refund, SearchBox, tracker, watchGate } from "../src/travel";

describe("fares", () => {
  it("are shown in yen for Japan", () => {
    vi.stubEnv("FARE_CURRENCY", "JPY");
    expect(fare(50000)).toBe("JPY 500");
  });

  it("are shown in euros by default", () => {
    expect(fare(1250)).toBe("EUR 12.5");
  });

  it("include a bag of up to 23 kg", () => {
    expect(luggageFee(23)).toBe(0);
  });

  it("are refunded in full", () => {
    expect(refund({ paid: 120 })).toBe(120);
  });
});

describe("itinerary", () => {
  let legs;
  beforeAll(() => {
    legs = [];
  });

  it("step 1: outbound flight", () => {
    legs.push("LHR-OSL");
    expect(legs).toContain("LHR-OSL");
  });

  it("step 2: return flight", () => {
    legs.push("OSL-LHR");
    expect(legs).toEqual(["LHR-OSL", "OSL-LHR"]);
  });

  it("counts the nights of a stay", () => {
    expect(nights(new Date(2026, 2, 1), new Date(2026, 2, 31))).toBe(30);
  });

  it("offers the window seat", () => {
    expect(pickSeats(["12A", "12B", "12C"])[0]).toBe("12A");
  });
});

describe("on the day", () => {
  it("finds the airport", async () => {
    await expect(geocode("gardermoen")).resolves.toEqual({ lat: 60.2, lon: 11.1 });
  });

  it("receives positions", async () => {
    const socket = await tracker(15005);
    expect(socket.address().port).toBe(15005);
    socket.close();
  });

  it("announces a gate change", async () => {
    const listener = vi.fn();
    watchGate(listener);
    await vi.waitFor(() => expect(listener).toHaveBeenCalledWith("B12"), { timeout: 90, interval: 5 });
  });

  it("shows results for the latest keystroke", async () => {
    const box = new SearchBox();
    await Promise.all([box.type("os"), box.type("oslo")]);
    expect(box.shown).toBe("results for oslo");
  });
});
