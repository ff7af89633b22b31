import type { OrgSchema } from '../../plan/namespaces.ts';
import type { ObjectDescribe } from '../../schema/describe.ts';

/** Describes for synchronous code. `complete` runs such code, fetches the describes that it missed, and runs it again. */
export class DescribeCache {
  readonly #catalog: OrgSchema;
  readonly #known = new Map<string, ObjectDescribe | undefined>();
  readonly #missed = new Set<string>();

  constructor(catalog: OrgSchema) {
    this.#catalog = catalog;
  }

  get(name: string): ObjectDescribe | undefined {
    if (!this.#known.has(name.toLowerCase())) this.#missed.add(name);
    return this.#known.get(name.toLowerCase());
  }

  async complete<T>(work: () => T): Promise<T> {
    for (;;) {
      const result = work();
      const missed = [...this.#missed];
      if (missed.length === 0) return result;
      await Promise.all(
        missed.map(async (name) => this.#known.set(name.toLowerCase(), await this.#catalog.describe(name))),
      );
      for (const name of missed) this.#missed.delete(name);
    }
  }
}
