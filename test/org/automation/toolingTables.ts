import type { OrgData } from '../data.ts';
import { Schema } from '../schema/schema.ts';
import { Queries } from '../soql/queries.ts';
import { Store } from '../store.ts';
import { entityRows, toolingObjects } from './objects.ts';
import type { Setup } from './setup.ts';

/** The Tooling API's objects, in a database of their own, so that the org's SOQL can read them. */
export class ToolingTables {
  schema = new Schema(toolingObjects, 0);
  /** The org's data, with these objects in place of its own. */
  data: OrgData;
  #store = new Store(this.schema);
  #queries: Queries;
  #data: OrgData;
  #setup: Setup;

  constructor(data: OrgData, setup: Setup) {
    this.#data = data;
    this.#setup = setup;
    this.data = Object.create(data, { schema: { value: this.schema }, store: { value: this.#store } });
    this.#queries = new Queries(this.data);
  }

  close() {
    this.#store.db.close();
  }

  rows(name: string): object[] {
    if (name === 'EntityDefinition') return entityRows(this.#data.schema.objects);
    if (name === 'DeployRequest') return this.#setup.deploys.toolingRows();
    return this.#setup.components.flatMap((component) => component.toolingRows()[name] ?? []);
  }

  query(soql: string, options: { root: string; batchSize?: number }) {
    for (const object of this.schema.objects) {
      this.#store.db.exec(`DELETE FROM ${object.table}`);
      for (const row of this.rows(object.name))
        this.#store.insert(object, { ...row, Metadata: row.Metadata && JSON.stringify(row.Metadata) });
    }
    return this.#queries.run(soql, options);
  }

  more(locator: string) {
    return this.#queries.more(locator);
  }
}
