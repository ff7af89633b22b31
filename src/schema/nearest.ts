import { distance } from 'fastest-levenshtein';

/** The few names most like a misspelt one, the nearest first. */
export function nearestNames(name: string, known: Iterable<string>): string[] {
  const bare = (text: string): string => text.toLowerCase().replace(/__[cr]$/, '');
  return [...known]
    .map((candidate) => ({ candidate, gap: distance(bare(name), bare(candidate)) }))
    .sort((a, b) => a.gap - b.gap || a.candidate.localeCompare(b.candidate))
    .slice(0, 3)
    .map(({ candidate }) => candidate);
}
