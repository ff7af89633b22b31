/** Runs of at most `most` items whose sizes add up to `room` at most, drawn only as they are needed. */
export function* chunks<T>(
  items: Iterable<T>,
  most: number,
  room = Infinity,
  sizeOf: (item: T) => number = () => 0,
): Generator<T[]> {
  let chunk: T[] = [];
  let taken = 0;
  for (const item of items) {
    const size = sizeOf(item);
    if (chunk.length === most || (chunk.length > 0 && taken + size > room)) {
      yield chunk;
      chunk = [];
      taken = 0;
    }
    chunk.push(item);
    taken += size;
  }
  if (chunk.length > 0) yield chunk;
}
