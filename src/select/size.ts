/** Salesforce counts 1,024 KB to the MB. */
const UNITS = ['B', 'KB', 'MB', 'GB', 'TB'];

/** `200MB` or `1.5 gb` in bytes. Undefined for text that is no size, which includes a bare number. */
export function parseSize(text: string): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)\s*([KMGT]?B)$/.exec(text.trim().toUpperCase()) ?? [];
  return Math.floor(Number(amount) * 1024 ** UNITS.indexOf(unit)) || undefined;
}

export function formatSize(bytes: number): string {
  const power = UNITS.findLastIndex((_unit, index) => index === 0 || bytes >= 1024 ** index);
  return `${(bytes / 1024 ** power).toLocaleString('en', { maximumFractionDigits: 1 })} ${UNITS[power]}`;
}
