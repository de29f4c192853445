import { open, writeFile } from "node:fs/promises";
import * as drivers from "./drivers";
import { work } from "./machine";

export const storage = { read: (key: string): string => `stored:${key}` };
export const plugins = new Map<string, (text: string) => string>();
export const openDraft = (key: string): string => storage.read(key);
export const replaceAll = (text: string, from: string, to: string): string => text.replace(from, to);
export const cursorColour = (): string => `#${Math.floor(Math.random() * 0x280000).toString(16)}`;
export const greeting = (): string => (new Date().getHours() < 12 ? "Good morning" : "Welcome back");

export function render(format: string, text: string): string {
  const plugin = plugins.get(format);
  if (!plugin) throw new Error(`No renderer registered for "${format}"`);
  return plugin(text);
}

export async function autosave(path: string, text: string): Promise<void> {
  await work(30);
  await writeFile(path, text);
}

export async function claim(path: string): Promise<void> {
  await (await open(path, "wx")).close();
}

export async function spellcheck(word: string): Promise<unknown> {
  return (await fetch(`https://dictionary.example.org/en/${word}`)).json();
}

export function outline(node: { title: string; parent?: unknown }): string[] {
  return node.parent ? [...outline(node), node.title] : [node.title];
}

export const selfTest = (): boolean => drivers.call("self-test") === 0;
