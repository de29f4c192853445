import { describe, expect, it } from "vitest";
import { byPrice, cart, charge, Order, orderNumber, receiptDate, serve, total, Voucher, withShipping } from "../src/checkout";

describe("cart", () => {
  it("takes a line", () => {
    cart.push({ sku: "mug", cents: 900 });
    expect(cart.at(-1).sku).toBe("mug");
  });

  it("totals one item", () => {
    cart.push({ sku: "tea", cents: 450 });
    expect(total()).toBe(450);
  });

  it("lists the cheapest first", () => {
    expect(byPrice([900, 1200, 450])).toEqual([450, 900, 1200]);
  });

  it("adds the chosen shipping", () => {
    expect(withShipping(450, new URLSearchParams("shipping=300"))).toBe(750);
  });
});

describe("order", () => {
  let placed;

  it("starts as new", () => {
    placed = new Order();
    expect(placed.state).toBe("new");
  });

  it("can be submitted", async () => {
    await placed.submit();
    expect(placed.state).toBe("confirmed");
  });

  it("is confirmed in the background", async () => {
    const order = new Order();
    order.submit();
    await new Promise((resolve) => setTimeout(resolve, 40));
    expect(order.state).toBe("confirmed");
  });

  it("has a number of at least four digits", () => {
    expect(orderNumber().length).toBeGreaterThanOrEqual(4);
  });

  it("prints its day on the receipt", () => {
    expect(receiptDate("2026-03-01")).toBe("01/03/2026");
  });
});

describe("payment", () => {
  it("serves the callback page", async () => {
    const server = await serve(13000);
    expect(server.listening).toBe(true);
    server.close();
  });

  it("charges a test card", async () => {
    expect(await charge(450)).toMatchObject({ paid: true });
  });

  it("honours a voucher once on a double click", async () => {
    const voucher = new Voucher();
    const results = await Promise.all([voucher.redeem(), voucher.redeem()]);
    expect(results.filter(Boolean)).toHaveLength(1);
  });
});
