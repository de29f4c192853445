// Applies a run's clock, and sends every outside request to the loopback stub.

const CLOSED_PORT = 9;
const send = globalThis.fetch;

globalThis.fetch = (target, options = {}) => {
  const url = new URL(target);
  if (url.hostname === "127.0.0.1") return send(url, options);
  const headers = { ...options.headers, "x-forwarded-host": url.host };
  return send(`http://127.0.0.1:${process.env.RUN_STUB_PORT ?? CLOSED_PORT}${url.pathname}`, { ...options, headers });
};

if (process.env.RUN_CLOCK) {
  const Real = Date;
  const shift = Real.parse(process.env.RUN_CLOCK) - Real.now();
  const now = () => Real.now() + shift;
  globalThis.Date = new Proxy(Real, {
    construct: (_, parts) => (parts.length ? new Real(...parts) : new Real(now())),
    get: (_, name) => (name === "now" ? now : Real[name]),
  });
}
