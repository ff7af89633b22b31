// A journey into a sandbox that is in use, with the plan that init writes. It has no model of each step. It checks
// what must hold whatever happens: each source record is in the target once, and nobody else's record is touched.
import { cpSync, rmSync } from 'node:fs';
import { expect } from 'chai';
import { startOrg, subset, workspace } from '../../support/index.ts';
import { succeeded } from '../imports.ts';
import { finishAsTheManualSays, releaseLate } from '../lostResponses.ts';
import { dice, fieldsOf, randomJourney, randomValue, schemaOf } from './generate.ts';

const FAULTS = ['unavailable', 'drop-before-commit', 'drop-after-commit', 'late-commit', 'row-lock'];

const EPISODES = [
  ['import'],
  ['loseState', 'import'],
  ['changeSource', 'export', 'import'],
  ['addToSource', 'export', 'importWithFault'],
  ['addToSource', 'export', 'importFromSecondPipeline', 'import'],
];

export async function travelLivedIn(seed: number) {
  const roll = dice(seed);
  const { objects } = randomJourney(seed);
  const log = {
    fields: { Tag__c: 'string', Of__c: { type: 'reference', to: 'O0__c', required: true, cascade: true } },
  };
  const schema = schemaOf({ objects });
  // A sandbox has its origin's key prefixes, so that it can have its ids.
  for (const [index, { name }] of objects.entries()) schema[name].keyPrefix = `b0${index}`;
  const source = await startOrg({ schema });
  const target = await startOrg({ schema: { ...schema, Log__c: log }, busy: { triggerMs: 2 } });
  const journey = new LivedInJourney(roll, objects, source, target);
  const episodes = Array.from({ length: 3 }, () => roll.pick(EPISODES)).flat();
  const steps = ['init', 'export', 'importWithFault', ...episodes, 'loseStateOrNot', 'import', 'undo'];
  for (const [index, step] of steps.entries()) {
    // Salesforce stamps records to the second.
    target.data.clockOffset += 2000;
    try {
      await journey[step]();
    } catch (error) {
      error.message = `step ${index + 1} of ${steps.join(', ')}: ${error.message}`;
      throw error;
    }
  }
}

class LivedInJourney {
  #roll;
  #objects;
  #source;
  #target;
  #folder = workspace();
  #marks = 0;
  /** The records that others have put in the target, as they left them. */
  #theirs = [];
  /** The ids of the records that the target had from the source, as a sandbox copy does. */
  #copied = [];
  /** The exported source records. */
  #exported = [];
  /** Once a request is saved late, it may meet the locks of the job's later requests. */
  #hadLateCommit = false;

  constructor(roll, objects, source, target) {
    this.#roll = roll;
    this.#objects = objects;
    this.#source = source;
    this.#target = target;
    this.addToSource();
    if (roll.oneIn(2)) this.#copyToSandbox();
    this.addToSource();
    this.#addTheirs();
    this.#addTriggers();
  }

  #rows(org) {
    return this.#objects.flatMap((object) => org.rows(object.name).map((row) => ({ ...row, object })));
  }

  /** Adds a record of each object. Its lookups point at any of `parents`, or at the new records. */
  #addRecords(org, owner: string, parents) {
    const added = [];
    for (const object of this.#objects) {
      const mark = `${owner}${++this.#marks}`;
      const valueOf = (field) => {
        const lookup = object.lookups[field];
        if (!lookup) return field === 'Tag__c' ? mark : randomValue(this.#roll, field, mark, false);
        const parent = this.#roll.pick([...parents, ...added].filter((row) => lookup.to.includes(row.object.name)));
        return lookup.required || !this.#roll.oneIn(3) ? parent?.Id : null;
      };
      const id = org.insert(object.name, Object.fromEntries(fieldsOf(object).map((field) => [field, valueOf(field)])));
      added.push({ ...org.row(id), object });
    }
    return added;
  }

  #addTheirs() {
    this.#theirs.push(...this.#addRecords(this.#target, 'theirs', this.#theirs));
  }

  #copyToSandbox() {
    for (const row of this.#rows(this.#source)) {
      const values = Object.fromEntries(fieldsOf(row.object).map((field) => [field, row[field]]));
      this.#copied.push(this.#target.seed(row.object.name, { ...values, Id: row.Id, Part__c: 'stale' }));
    }
  }

  #addTriggers() {
    for (const { name } of this.#objects.filter(() => this.#roll.oneIn(2)))
      this.#target.trigger(name, (row) => {
        if (row.Part__c && !row.Part__c.endsWith(' (checked)')) row.Part__c += ' (checked)';
      });
    if (this.#roll.oneIn(2))
      this.#target.trigger('O0__c', ({ Id, Tag__c }, { operation, org }) => {
        if (operation === 'insert') org.seed('Log__c', { Of__c: Id, Tag__c });
      });
  }

  addToSource() {
    for (let round = this.#roll.below(3); round >= 0; round--)
      this.#addRecords(this.#source, 'ours', this.#rows(this.#source));
  }

  changeSource() {
    const { Id, object } = this.#roll.pick(this.#rows(this.#source));
    const field = this.#roll.pick(['Part__c', ...object.values]);
    this.#source.update(object.name, { Id, [field]: randomValue(this.#roll, field, `changed${++this.#marks}`, false) });
  }

  loseState() {
    rmSync(this.#folder.path('.subset'), { recursive: true, force: true });
  }

  loseStateOrNot() {
    if (this.#roll.oneIn(2)) this.loseState();
  }

  async init() {
    const [from, ...others] = this.#objects.map(({ name }) => name);
    const flags = ['--from', from, ...others.flatMap((name) => ['--with', name])];
    succeeded(await subset('init', '-o', this.#source.username, '-d', this.#folder.dir, flags));
    const plan = JSON.parse(this.#folder.read('export.json'));
    this.#folder.write('export.json', { ...plan, restApiBatchSize: 1 + this.#roll.below(3) });
  }

  async export() {
    succeeded(await subset('export', '-o', this.#source.username, '-d', this.#folder.dir));
    const files = this.#objects.map(({ name }) => `${name}.csv`).filter((file) => this.#folder.exists(file));
    const ids = files.flatMap((file) => this.#folder.csv(file)).map(({ Id }) => Id);
    this.#exported = this.#rows(this.#source).filter(({ Id }) => ids.includes(Id));
    expect(this.#exported, 'exported records').not.to.deep.equal([]);
  }

  async import(folder = this.#folder) {
    await finishAsTheManualSays(this.#target, folder, (id) => this.#isOurs(id));
    this.#expectLoaded();
  }

  /** The same files from another checkout, as the same user. */
  async importFromSecondPipeline() {
    const second = workspace();
    cpSync(this.#folder.dir, second.dir, { recursive: true, filter: (path) => !path.endsWith('.subset') });
    await this.import(second);
  }

  async importWithFault() {
    const target = this.#target;
    const kind = this.#roll.pick(FAULTS);
    const skipped = this.#roll.below(3);
    let writes = 0;
    // The job may have fewer writes than are skipped.
    const fault = target.fault({ kind, when: ({ isWrite }) => isWrite && writes++ >= skipped, mayNotFire: true });
    if (kind === 'late-commit') releaseLate(target, fault, this.#roll.oneIn(2));
    this.#hadLateCommit ||= kind === 'late-commit';
    if (this.#roll.oneIn(2)) {
      const unhook = target.onRequest(() => {
        if (!fault.fired) return;
        unhook();
        this.#addTheirs();
      });
    }
    await finishAsTheManualSays(target, this.#folder, (id) => this.#isOurs(id));
    fault.clear();
    if (kind === 'late-commit') await fault.release();
    await this.import();
  }

  async undo() {
    const outcome = await subset('undo', '-o', this.#target.username, '-d', this.#folder.dir, '--no-prompt');
    succeeded(outcome);
    this.#expectOthersUntouched();
  }

  #isOurs(id: string) {
    return this.#target.row(id).Tag__c.startsWith('ours');
  }

  #expectOthersUntouched() {
    for (const { object, ...row } of this.#theirs) expect(this.#target.row(row.Id), 'their record').to.deep.equal(row);
    for (const id of this.#copied) expect(this.#target.row(id), 'a record of the sandbox copy').not.to.equal(undefined);
  }

  #expectLoaded() {
    const target = this.#target;
    const { objects: entries } = JSON.parse(this.#folder.read('export.json'));
    const onlyAdded = entries.filter((entry) => entry.skipExistingRecords).map(({ query }) => query.split(' ').at(-1));
    const loaded = Map.groupBy(this.#rows(target), ({ Tag__c }) => Tag__c);
    const contentOf = (org, row) =>
      fieldsOf(row.object).map((field) => {
        if (field in row.object.lookups) return org.row(row[field])?.Tag__c;
        return field === 'Part__c' ? row[field]?.replace(' (checked)', '') : row[field];
      });
    for (const row of this.#exported) {
      const records = loaded.get(row.Tag__c) ?? [];
      expect(records.length, `records for ${row.object.name} ${row.Tag__c}`).to.equal(1);
      if (!onlyAdded.includes(row.object.name))
        expect(contentOf(target, records[0]), row.object.name).to.deep.equal(contentOf(this.#source, row));
    }
    this.#expectOthersUntouched();
    expect(
      target.requests.filter(({ operation }) => operation === 'delete'),
      'deletes',
    ).to.deep.equal([]);
    if (!this.#hadLateCommit) expect(target.locks.waits, 'writes that met a lock').to.equal(0);
  }
}
