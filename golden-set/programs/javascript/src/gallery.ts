import { randomUUID } from "node:crypto";
import { copyFile, constants } from "node:fs/promises";
import { Readable } from "node:stream";
import * as drivers from "./drivers";
import { work } from "./machine";

const IMAGE = /\.(jpe?g|png)$/g;
export const isImage = (name: string): boolean => IMAGE.test(name);
export const albumFor = (taken: Date): string => taken.toISOString().slice(0, 10);
export const publish = (from: string, to: string): Promise<void> => copyFile(from, to, constants.COPYFILE_EXCL);
export const shareLink = (): string => `/s/${randomUUID().slice(0, 8)}`;
export const defaults = { width: 200, crop: false };
export const thumbnail = (options = defaults): string => `${options.width}px${options.crop ? " cropped" : ""}`;

export async function licence(id: string): Promise<string[]> {
  const reply = await fetch(`https://photos.example.org/api/${id}`);
  const body = (await reply.json()) as { photo: { licences: string[] } };
  return body.photo.licences;
}

export function upload(parts: string[]): Readable {
  async function* send(): AsyncGenerator<string> {
    for (const part of parts) {
      await work(15);
      yield part;
    }
  }
  return Readable.from(send());
}

export class Album {
  likes = 0;
  async like(): Promise<void> {
    await work(15);
    const before = this.likes;
    await work(5);
    this.likes = before + 1;
  }
}

export const health = (): number => drivers.call("health");
