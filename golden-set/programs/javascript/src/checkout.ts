import { createServer, type Server } from "node:http";
import { work } from "./machine";

export const cart: { sku: string; cents: number }[] = [];
export const total = (): number => cart.reduce((sum, line) => sum + line.cents, 0);
export const orderNumber = (): string => String(Math.floor(Math.random() * 1500));
export const receiptDate = (iso: string): string => new Date(iso).toLocaleDateString("en-GB");
export const byPrice = (cents: number[]): number[] => cents.toSorted();
export const withShipping = (cents: number, form: URLSearchParams): unknown => cents + (form.get("shipping") as never);

export function serve(port: number): Promise<Server> {
  const server = createServer((_, reply) => reply.end("ok"));
  return new Promise((resolve, reject) => server.on("error", reject).listen(port, "127.0.0.1", () => resolve(server)));
}

export async function charge(cents: number): Promise<unknown> {
  const reply = await fetch("https://sandbox.pay.example.com/v1/charges", { method: "POST", body: String(cents) });
  if (!reply.ok) throw new Error(`POST sandbox.pay.example.com/v1/charges: ${reply.status} ${reply.statusText}`);
  return reply.json();
}

export class Order {
  state = "new";
  async submit(): Promise<void> {
    this.state = "pending";
    await work(40);
    this.state = "confirmed";
  }
}

export class Voucher {
  used = false;
  async redeem(): Promise<boolean> {
    await work(15);
    if (this.used) return false;
    await work(6);
    this.used = true;
    return true;
  }
}
