import { afterwards } from '../support/index.ts';

/** An entry's masks, from a pattern or a whole mask for each field. */
export const masks = (patterns: Record<string, string | object>) => ({
  updateWithMockData: true,
  mockFields: Object.entries(patterns).map(([name, mask]) => ({
    name,
    ...(typeof mask === 'string' ? { pattern: mask } : mask),
  })),
});

export function useSecret(secret: string) {
  process.env.SF_SUBSET_MASK_SECRET = secret;
  afterwards(() => delete process.env.SF_SUBSET_MASK_SECRET);
}
