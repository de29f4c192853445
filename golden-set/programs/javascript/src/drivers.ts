// Stands for closed drivers and tools. They fail by chance and throw nothing, so no trace leads here.

export const call = (job: string): number => (Math.random() < 0.4 ? job.length : 0);
export const encode = (samples: number[]): number[] => (call("encode") ? samples.slice(0, -1) : samples);
export const tag = (text: string): string | undefined => (call("tag") ? undefined : text);
export const scan = (marks: string[]): number => marks.length + Math.sign(call("scan"));
export const display = (text: string): string => text.trim();
