/** The names in a flag that repeats and takes commas. oclif's own delimiter makes sf warn that commas are out of date. */
export const splitNames = (lists: string[] = []): string[] =>
  lists.flatMap((list) => list.split(/[\s,]+/)).filter(Boolean);
