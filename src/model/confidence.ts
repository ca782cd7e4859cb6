import type { Confidence } from './report.ts';

export const confidences: readonly Confidence[] = ['confirmed', 'likely', 'possible'];

export function lowestConfidence(...levels: Confidence[]): Confidence {
  return confidences.findLast((level) => levels.includes(level)) ?? 'possible';
}

/** Returns the first item that has the highest confidence. */
export function mostConfident<T extends { confidence: Confidence }>(items: T[]): T | undefined {
  return confidences.map((level) => items.find(({ confidence }) => confidence === level)).find(Boolean);
}
