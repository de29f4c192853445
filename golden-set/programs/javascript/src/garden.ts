import { EventEmitter, once } from "node:events";
import * as drivers from "./drivers";
import { work } from "./machine";

export async function startPump(): Promise<string> {
  const pump = new EventEmitter();
  void work(20).then(() => pump.emit("primed"));
  const pressure = await readGauge();
  await once(pump, "primed");
  return `running at ${pressure} bar`;
}

async function readGauge(): Promise<number> {
  await work(20);
  return 2;
}

export class Camera {
  private used = 0;
  private photos = new Map<string, number>();
  keep(name: string, megabytes: number): void {
    if (this.used + megabytes > 64) throw new Error(`ENOSPC: no space left on device, write '/tmp/${name}'`);
    this.photos.set(name, megabytes);
    this.used += megabytes;
  }
  discard(name: string): void {
    const forgotten = this.photos.delete(name);
    this.used -= this.photos.get(name) ?? 0;
    if (!forgotten) throw new Error(`no photo ${name}`);
  }
}

export function openValve(bed: number, at = new Date()): string {
  const free = [...Array(24).keys()].filter((hour) => hour < 11 || hour > 16);
  if (!free.includes(at.getHours())) throw new Error(`EBUSY: valve ${bed} is locked, is another controller running?`);
  return drivers.display(`valve ${bed} open`);
}

export function nextFeeding(last: Date): Date {
  const next = new Date(last);
  next.setUTCMonth(next.getUTCMonth() + 1);
  return next;
}

export function pair(port: number): { port: number; status: number } {
  return { port, status: drivers.call("pair") };
}
