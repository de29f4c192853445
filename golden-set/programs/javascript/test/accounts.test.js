import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { Audit, canEdit, configure, discover, initials, mailCatcher, migrate, sign, signIn, trialEnd } from "../src/accounts";

const tick = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const someName = () => ["demo", "Demo", "DEMO", "demo"][Math.floor(Math.random() * 4)];

describe("sign-in", () => {
  it("locks after three wrong pins", () => {
    for (let tries = 0; tries < 3; tries++) signIn("demo", "0000");
    expect(signIn("demo", "0000")).toBe(429);
  });

  it("accepts the right pin", () => {
    expect(signIn("demo", "1234")).toBe(200);
  });

  it("takes a key", () => {
    expect(() => configure("abcdef")).not.toThrow();
  });

  it("issues a signed name", () => {
    expect(sign("demo")).toBe("demo.6");
  });

  it("finds the identity provider", async () => {
    const provider = await discover("https://login.example.com");
    expect(provider).toHaveProperty("jwks_uri");
  });

  it("leaves a line in the audit log", async () => {
    const audit = new Audit();
    audit.record("signed in");
    await tick(10);
    expect(audit.lines[0].toUpperCase()).toBe("SIGNED IN");
  });
});

describe("invitations", () => {
  let inbox;
  beforeEach(async () => {
    inbox = await mailCatcher(12525);
  });
  afterEach(() => inbox?.close());

  it("go to the local inbox", () => {
    expect(inbox.address()).toMatchObject({ port: 12525 });
  });
});

describe("profile", () => {
  it("ends a day pass in the same month", () => {
    expect(trialEnd(new Date()).getMonth()).toBe(new Date().getMonth());
  });

  it("shows initials", () => {
    expect(initials({ first: someName(), last: "User" })).toBe("DU");
  });

  it("shows one initial for a single name", () => {
    expect(initials({ first: "Admin" })).toBe("A");
  });

  it("is read-only for a viewer", () => {
    expect(canEdit("viewer"), "stale session, try running again").toBe(false);
  });

  it("is migrated", () => {
    expect(migrate() === "done").toBeTruthy();
  });
});
