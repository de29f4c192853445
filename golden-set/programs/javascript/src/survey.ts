import * as drivers from "./drivers";
import { work } from "./machine";

export const allowance = { left: 3 };
export const questions = new Map<string, string[]>();

export class Uploader {
  readonly received: string[] = [];
  private answers: string[] = [];
  record(answer: string): void {
    this.answers.push(answer);
  }
  async flush(): Promise<void> {
    const batch = [...this.answers];
    await work(20);
    this.received.push(...batch);
    this.answers = [];
  }
}

export class Tally {
  votes = 0;
  cast(): void {
    void this.count();
  }
  private async count(): Promise<void> {
    const seen = this.votes;
    await work(15);
    if (this.votes !== seen) return this.count();
    this.votes = seen + 1;
  }
}

export function invite(addresses: string[]): string[] {
  if (addresses.length > allowance.left) throw new Error("mail.example.com: 429 Too Many Requests, retry after 60 s");
  allowance.left -= addresses.length;
  return addresses.map((address) => `To: ${address}`);
}

export function ask(form: string, question: string): number {
  questions.set(form, [...(questions.get(form) ?? []), question]);
  return questions.get(form)?.length ?? 0;
}

export class Translation {
  state = "queued";
  start(text: string): void {
    void work(30).then(async () => {
      this.state = "running";
      const reply = await fetch("https://translate.example.net/v1", { method: "POST", body: text });
      this.state = reply.ok ? "done" : "idle";
    });
  }
}

export const sheets = { read: 0 };

export function readSheet(marks: string[]): number {
  sheets.read++;
  return drivers.scan(marks);
}
