import type { RowError } from '../../org/writer.ts';

/** How the error of a rejected record is shown, in reports and in results. */
export const errorText = ({ code, message }: Pick<RowError, 'code' | 'message'>): string => `${code}: ${message}`;
