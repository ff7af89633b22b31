import { rmSync } from 'node:fs';
import { expect } from 'chai';
import { startOrg, subset, workspace } from '../../support/index.ts';
import { importInto, succeeded } from '../imports.ts';
import { dice, fieldsOf, planOf, randomValue, schemaOf } from './generate.ts';
import { Model, type Rows } from './model.ts';
import { ModelImport } from './modelImport.ts';

const OUTCOMES = ['inserted', 'updated', 'unchanged', 'skipped', 'failed'];

const END = Symbol('the end of the journey');

const sum = (items, key: string) => items.reduce((total, item) => total + item[key], 0);

const problemsOf = ({ error }) =>
  (error?.name === 'SeveralProblemsError' ? error.data : [error]).map((one) => one?.name);

/** Takes a journey's steps through the commands, and holds each against the model. */
export async function travel(journey) {
  const schema = schemaOf(journey);
  const runner = new JourneyRunner(journey, await startOrg({ schema }), await startOrg({ schema }));
  for (const [index, { kind, seed }] of journey.steps.entries()) {
    // Salesforce stamps rows to the second.
    runner.target.data.clockOffset += 2000;
    try {
      if ((await runner[kind](dice(seed), seed)) === END) return;
    } catch (error) {
      error.message = `step ${index + 1}, ${kind}: ${error.message}`;
      throw error;
    }
  }
}

class JourneyRunner {
  journey;
  source;
  target;
  folder;
  model: Model;
  #rejects = () => false;

  constructor(journey, source, target) {
    Object.assign(this, { journey, source, target, folder: workspace(planOf(journey)), model: new Model(journey) });
    const made = journey.rows.map(({ object, seed }) => ({ object, seed, Id: source.newId(object) }));
    for (const { object, seed, Id } of made)
      source.seed(object, { Id, ...this.#newRow(dice(seed), object, seed, made) });
  }

  #rowsOf(org): Rows {
    const rows = this.journey.objects.flatMap((object) =>
      org.rows(object.name).map((row) => ({
        object: object.name,
        ...Object.fromEntries(['Id', 'LastModifiedDate', ...fieldsOf(object)].map((field) => [field, row[field]])),
      })),
    );
    return new Map(rows.map((row) => [row.Id, row]));
  }

  /** The target's rows, the deleted ones too, each object's oldest first. */
  #everHeld() {
    const { store, schema } = this.target.data;
    return this.journey.objects.flatMap(({ name }) => store.select(schema.get(name), 'true'));
  }

  #expectTarget(expected: Rows) {
    const plain = (rows: Rows) => Object.fromEntries([...rows].map(([id, { LastModifiedDate, ...row }]) => [id, row]));
    expect(plain(this.#rowsOf(this.target)), 'the target').to.deep.equal(plain(expected));
  }

  #valueFor(roll, object: string, field: string, mark, rows) {
    const lookup = this.model.object(object).lookups[field];
    if (!lookup) return randomValue(roll, field, `${object[1]}-${mark}`, this.journey.namesRepeat);
    const parent = roll.pick(rows.filter((row) => lookup.to.includes(row.object)));
    return (lookup.required || !roll.oneIn(3)) && parent ? parent.Id : null;
  }

  #newRow(roll, object: string, mark, rows) {
    const values = fieldsOf(this.model.object(object)).map((field) => [
      field,
      field === 'Tag__c' ? `${object} ${mark}` : this.#valueFor(roll, object, field, mark, rows),
    ]);
    return Object.fromEntries(values);
  }

  /** Adds, edits and deletes a few rows, as far as the org allows. */
  #change(org, roll, seed: number) {
    for (let turn = roll.below(7); turn >= 0; turn--) {
      const rows = [...this.#rowsOf(org).values()];
      const [row, mark, action] = [roll.pick(rows), `${seed}.${turn}`, roll.below(5)];
      const object = row && action > 0 ? row.object : roll.pick(this.journey.objects).name;
      const { lookups } = this.model.object(object);
      const field = roll.pick([...fieldsOf(this.model.object(object)).slice(1), ...Object.keys(lookups)]);
      try {
        if (!row || action === 0) org.insert(object, this.#newRow(roll, object, mark, rows));
        else if (action === 1) org.delete(row.Id);
        else org.update(object, { Id: row.Id, [field]: this.#valueFor(roll, object, field, mark, rows) });
      } catch (error) {
        if (!/^(DELETE_FAILED|REQUIRED_FIELD|INVALID_FIELD_FOR|CIRCULAR)/.test(error.statusCode)) throw error;
      }
    }
  }

  changeSource(roll, seed: number) {
    this.#change(this.source, roll, seed);
  }

  changeTarget(roll, seed: number) {
    this.#change(this.target, roll, seed);
  }

  loseState() {
    rmSync(this.folder.path('.subset'), { recursive: true, force: true });
    this.model.forget();
  }

  reject({ oneIn }) {
    const tags = [...this.#rowsOf(this.source).values()].filter(() => oneIn(4)).map(({ Tag__c }) => Tag__c);
    const onlyUpdates = oneIn(3);
    this.#rejects = (row, operation) => tags.includes(row.Tag__c) && (operation === 'update' || !onlyUpdates);
  }

  lift() {
    this.#rejects = () => false;
  }

  #run(command: string, org, ...flags: string[]) {
    return subset(command, '-o', org.username, '-d', this.folder.dir, flags);
  }

  /** Which rows a set holds is selection's to answer for, so that is read from the files. Their values are not. */
  async export() {
    const { excludeIdsFromCSVFiles: withoutIds, useSeparatedCSVFiles: separated } = this.journey.settings;
    const outcome = await this.#run('export', this.source);
    if (withoutIds && problemsOf(outcome).includes('KeysNotDistinctError')) return;
    succeeded(outcome);
    const source = this.#rowsOf(this.source);
    const sets = this.journey.sets.map(({ entries, startAt }, index) => {
      const number = index + (this.journey.wiped.length > 0 ? 2 : 1);
      const place = separated && number > 1 ? `objectset_source/object-set-${number}/` : '';
      const lines = this.journey.objects
        .flatMap(({ name }) =>
          this.folder.exists(`${place}${name}.csv`) ? this.folder.csv(`${place}${name}.csv`) : [],
        )
        .filter(({ _sets }) => !_sets || _sets.split(';').includes(String(number)));
      const lineOf = (row) => lines.find(({ Tag__c }) => Tag__c === row.Tag__c);
      const contentOf = (line = {}) => Object.entries(line).filter(([column, cell]) => cell && column !== '_sets');
      const withRows = entries.map((entry) => {
        const all = [...source.values()].filter(({ object }) => object === entry.object);
        return { ...entry, rows: startAt || entry.partial ? all.filter(lineOf) : all };
      });
      const identityOf = (row) => (withoutIds ? JSON.stringify([place, contentOf(lineOf(row)).sort()]) : row.Id);
      return { entries: withRows, identityOf };
    });
    this.model.exported = { source, sets };
  }

  async import() {
    const { model, target, folder } = this;
    if (!model.exported) return;
    const before = this.#rowsOf(target);
    const predicted = new ModelImport(model, before);
    const known = new Set(this.#everHeld().map(({ Id }) => Id));
    const dry = await importInto(target, folder, '--dry-run');
    this.#expectTarget(before);
    const rules = this.journey.objects.map(({ name }) =>
      target.validate(name, (row, { operation }) => this.#rejects(row, operation) && 'Not today'),
    );
    const real = await importInto(target, folder, '--no-prompt');
    rules.forEach((remove) => remove());
    if (predicted.problems.size > 0) {
      for (const outcome of [dry, real]) {
        expect(outcome.status, `refused for ${[...predicted.problems]}`).to.equal(1);
        expect(problemsOf(outcome), outcome.error.message).to.include.members([[...predicted.problems][0]]);
      }
      return this.#expectTarget(before);
    }
    this.#expectCounts(succeeded(dry), predicted, 'predicted');

    const after = this.#rowsOf(target);
    const arrived = this.#everHeld().filter(({ Id }) => !known.has(Id));
    const expected = new ModelImport(model, before, { rejects: this.#rejects, arrived });
    if (expected.problems.size > 0) {
      // Failed rows have left a later set in doubt. The model knows no unfinished job, so the journey ends here.
      expect(problemsOf(real)).to.include([...expected.problems][0]);
      expect(folder.exists('reports/failed-rows.csv'), 'a report of failed rows').to.equal(true);
      return END;
    }
    succeeded(real, expected.anyFailed ? 68 : 0);
    this.#expectTarget(expected.target);
    this.#expectCounts(real, expected, 'real');
    expect(folder.exists('reports/failed-rows.csv'), 'a report of failed rows').to.equal(expected.anyFailed);
    if (!expected.anyFailed) expect(real.result.sets, 'as the dry run said').to.deep.equal(dry.result.sets);
    const deleted = real.result.sets.map(({ objects, cascades = [] }) => ({
      rows: sum(objects, 'deleted') + sum(cascades, 'rows'),
    }));
    expect(sum(deleted, 'rows'), 'rows deleted').to.equal(expected.deleted);
    model.idMap = expected.idMap;
    model.noteChanges(after, expected, model.isRetry(predicted));
    const { rowsNotLoaded } = expected;
    model.failedRun = expected.anyFailed ? { exported: model.exported, rowsNotLoaded } : undefined;
  }

  #expectCounts({ result }, { outcomes }: ModelImport, run: string) {
    result.sets.slice(-outcomes.length).forEach(({ set, objects }, index) => {
      for (const counts of objects) {
        const own = outcomes[index].filter(({ object }) => object === counts.name).map(({ outcome }) => outcome);
        const label = `${run} counts of ${counts.name} in set ${set}, ${JSON.stringify(counts)} for ${own}`;
        expect(counts.read, label).to.equal(own.length);
        expect(
          OUTCOMES.reduce((total, outcome) => total + counts[outcome], 0),
          label,
        ).to.equal(counts.read);
        for (const outcome of OUTCOMES) {
          const [sure, possible] = [own.filter((one) => one === outcome), own.filter((one) => one.includes(outcome))];
          expect(counts[outcome], label).to.be.within(sure.length, possible.length);
        }
      }
    });
  }

  async verify() {
    if (!this.model.exported) return;
    const before = this.#rowsOf(this.target);
    const expected = this.model.verify(before);
    const { result } = succeeded(await this.#run('verify', this.target), expected.length > 0 ? 1 : 0);
    const found = result.differences.map(({ kind, object, targetId, field }) =>
      [kind, object, targetId, field].filter(Boolean).join(' '),
    );
    expect(found.sort(), 'differences').to.deep.equal(expected);
    this.#expectTarget(before);
  }

  async undo() {
    const expected = this.#rowsOf(this.target);
    const outcome = await this.#run('undo', this.target, '--no-prompt');
    if (!this.model.changes) expect(outcome.error?.name).to.equal('NoImportError');
    else {
      const counts = this.model.undo(expected);
      const { objects } = succeeded(outcome).result;
      this.#expectTarget(expected);
      expect({ deleted: sum(objects, 'deleted'), restored: sum(objects, 'restored') }, 'counts').to.deep.equal(counts);
    }
  }
}
