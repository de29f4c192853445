import * as drivers from "./drivers";
import { work } from "./machine";

export class Bookmark {
  stored = 0;
  private writing?: Promise<void>;
  save(second: number): Promise<void> {
    this.writing ??= work(20).then(() => {
      this.stored = second;
      this.writing = undefined;
    });
    return this.writing;
  }
}

export class Playlist {
  private episodes: string[] = [];
  private last = Promise.resolve();
  add(episode: string): Promise<void> {
    return (this.last = this.last.then(async () => {
      const before = this.episodes;
      await work(8);
      this.episodes = [...before, episode];
    }));
  }
  async render(): Promise<string> {
    await work(20);
    return drivers.display(this.episodes.join(", "));
  }
}

export async function released(show: string): Promise<string> {
  const reply = await fetch(`https://feeds.example.org/${show}/latest`);
  const { day, offset = "Z" } = (await reply.json()) as { day: string; offset?: string };
  return new Date(`${day}T00:00:00${offset}`).toISOString();
}

export function timestamp(seconds: number): string {
  const parts = [seconds / 3600, seconds / 60, seconds % 60].map(Math.floor);
  return parts.slice(seconds < 3600 ? 1 : 0).join(":");
}

export const position = (text: string): number => text.split(":").reduce((sum, part) => sum * 60 + Number(part), 0);

export async function transcode(samples: number[]): Promise<number[]> {
  await work(30);
  return drivers.encode(samples);
}

export const credits = (hosts: Set<string>): string | undefined => drivers.tag([...hosts].sort().join(" & "));
