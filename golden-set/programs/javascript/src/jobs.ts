import { EventEmitter } from "node:events";
import { mkdir } from "node:fs/promises";
import * as drivers from "./drivers";
import { work } from "./machine";

export const events = new EventEmitter();
export const queues: Record<string, string[]> = {};
export const backoff = (attempt: number): number => 100 * 2 ** attempt * (0.5 + Math.random());
export const enqueue = (queue: string, job: string): number => queues[queue].push(job);
export const parseRetries = (text: string): number => Number(text) || 3;

export function schedule(name: string): { name: string; createdAt: Date } {
  const until = process.uptime() + 0.0002;
  while (process.uptime() < until);
  return { name, createdAt: new Date() };
}

export async function notify(text: string): Promise<number> {
  return (await fetch("https://hooks.example.com/services/builds", { method: "POST", body: text })).status;
}

export async function lock(path: string): Promise<void> {
  await mkdir(path).catch(() => Promise.reject(new Error(`another worker holds ${path}`)));
}

export async function compress(files: string[]): Promise<number> {
  await work(120);
  return files.length;
}

export class Slots {
  private waiting: (() => void)[] = [];
  constructor(private free: number) {}
  async run<T>(job: () => Promise<T>): Promise<T> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
    const result = await job().catch((error) => Promise.reject(error));
    this.release();
    return result;
  }
  private release(): void {
    const next = this.waiting.shift();
    if (next) next();
    else this.free++;
  }
}

export function drain(): Promise<void> {
  return drivers.call("drain") ? Promise.reject("aborted") : Promise.resolve();
}
